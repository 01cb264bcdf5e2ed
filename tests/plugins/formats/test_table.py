import pytest

from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    OBJECTS,
    objects_of,
    said,
    write,
    write_dataset,
    write_image,
)


@pytest.fixture
def load(tmp_path):
    write_image(tmp_path / "images" / "é 1.png")
    return lambda text, **options: load_dataset(write(tmp_path / "t.csv", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\né 1.png,200,100,cat,10,20,60.5,70",
        "Y_Max;X Max;Label;y-min;XMIN;Image\n70;60,5;cat;20;10;É 1.PNG",
        "\ufeffTitle,,\r\n\r\nfile,class,x1,y1,x2,y2\r\n,,,\r\né 1.png, cat ,10,20,60.5,70,\r\n",
        "image\tlabel\tx\ty\twidth\theight\nC:\\me\\images\\é 1.png\tcat\t10\t20\t50.5\t50",
        "sep=|\nimage|label|cx|cy|w (px)|h (px)\re\u0301 1|cat|35.25|45|50.5|50",
        "image,label,x0,y0,x1,y1\né 1.png,cat,10,20,60.5,70",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\né 1,cat,0.05,0.3025,0.2,0.7",
    ],
)
def test_tables_as_people_save_them(load, text):
    data = load(text)
    assert objects_of(data) == {"é 1.png": [("cat", 10, 20, 60.5, 70)]}
    assert not data.problems


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cat,10,20,60,5,70", "7 cells"),
        ('cat,10,20,"1,234",70', "decimal point"),
        ("cat,10,20,,70", "'xmax' is missing"),
        (",10,20,60,70", "class name is missing"),
    ],
)
def test_bad_rows(load, row, cause):
    errors = said(load(f"image,label,xmin,ymin,xmax,ymax\né 1.png\né 1.png,{row}"), "error")
    assert "t.csv, line 3" in errors
    assert cause in errors


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("é 1.png,10,20,60,70,cat", "no header"),
        ("image,x,x,y,w,h\n", "two columns"),
        ('image,x,y,w,h\n"a,1,2,3,4\n', "line 2 is not valid CSV"),
    ],
)
def test_bad_tables(load, text, cause):
    with pytest.raises(DataError, match=rf"t\.csv: {cause}"):
        load(text)


def test_a_split_column_and_no_class_column(load):
    text = "image,x,y,w,h,split\né 1.png,1,2,3,4,Train\nb.png,1,2,3,4,test"
    with pytest.raises(DataError, match="--split: test, train"):
        load(text)
    data = load(text, split="train")
    assert objects_of(data) == {"é 1.png": [("object", 1, 2, 4, 6)]}
    assert "no column is called 'label'" in said(data, "warning")


def test_results_in_a_folder_are_not_its_labels(tmp_path):
    write_dataset(tmp_path, "voc")
    write(tmp_path / "found.csv", "image,label,score,xmin,ymin,xmax,ymax\n")
    assert objects_of(load_dataset(tmp_path)) == OBJECTS
