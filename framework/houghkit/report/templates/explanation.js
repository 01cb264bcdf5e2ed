// Names reach the page only as text nodes and attribute values.
const OUTLINED = 3;
const $ = id => document.getElementById(id);
const figure = value => String(Number(value.toPrecision(3)));
const corners = xyxy => xyxy.map(Math.round).join(", ");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("scene").namespaceURI, tag), attributes, children);
const box = ([x1, y1, x2, y2], attributes, ...children) =>
  svg("rect", { x: x1, y: y1, width: Math.max(x2 - x1, 0), height: Math.max(y2 - y1, 0), ...attributes }, ...children);

function showMap(index) {
  $("class").selectedIndex = index;
  const maps = [...$("maps").children];
  maps.forEach((map, other) => map.setAttribute("display", other === index ? "inline" : "none"));
  $("most").textContent = figure(Number(maps[index].dataset.most));
  $("maps").style.opacity = $("overlay").value;
}

function showPatches(found) {
  const squares = found.patches.map(([x, y, side]) => [x - side / 2, y - side / 2, x + side / 2, y + side / 2]);
  const everything = [found.xyxy, found.steps[0].xyxy, ...squares];
  const [x1, y1, x2, y2] = [Math.min, Math.min, Math.max, Math.max].map(
    (extreme, side) => extreme(...everything.map(xyxy => xyxy[side])));
  const span = Math.max(x2 - x1, y2 - y1), room = span / 25;
  $("close-up").setAttribute("viewBox", [x1 - room, y1 - room, x2 - x1 + 2 * room, y2 - y1 + 2 * room].join(" "));
  $("patches").replaceChildren(
    ...squares.slice(0, OUTLINED).map(square => box(square, { class: "patch" })),
    ...found.patches.map(([cx, cy, , weight]) => svg("circle", { cx, cy, r: Math.sqrt(weight) * span / 65 })),
    box(found.steps[0].xyxy, { class: "first" }),
    box(found.xyxy, { class: "last", stroke: found.colour }));
  const some = found.supporters > squares.length ? `, of which the strongest ${squares.length} are shown` : "";
  $("support").textContent = `Patches: ${found.supporters}${some}.`;
}

function showExamples(found) {
  $("examples").replaceChildren(...found.examples.map(({ file, number, mirrored, share, crop }) => {
    const name = `${file}\nobject ${number}${mirrored ? ", mirrored" : ""}`;
    const picture = crop === null ? [] : [html("img", { src: crops[crop], alt: name, class: mirrored ? "mirrored" : "" })];
    return html("figure", {}, ...picture, html("figcaption", {}, `${share}\n${name}`));
  }));
  $("voters").textContent = `Shares of the peak's votes. Objects that voted: ${found.voters}.`;
}

function showChanges(found) {
  const most = Math.max(...found.votes.map(([, votes]) => votes));
  $("votes").replaceChildren(...found.votes.map(([name, votes]) => html("tr", {},
    html("td", {}, name),
    html("td", {}, figure(votes)),
    html("td", {}, html("div", { class: "bar", style: `width: ${100 * votes / most}%` })))));
  const rows = [...found.steps, { ...found, name: "calibration" }].map(
    step => [step.name, step.label, step.score.toFixed(2), corners(step.xyxy)]);
  $("steps").replaceChildren(...rows.map((row, index) => html("tr", {}, ...row.map((text, column) => {
    const cell = html("td", { class: column < 2 ? "text" : "" }, text);
    cell.classList.toggle("changed", index > 0 && column > 0 && text !== rows[index - 1][column]);
    return cell;
  }))));
}

function select(index) {
  const found = detections[index], voted = found.steps[0].label;
  $("list").selectedIndex = index;
  boxes.forEach((rect, other) => rect.classList.toggle("selected", other === index));
  $("heading").textContent = `${index + 1}. ${found.label}, ${found.score.toFixed(2)}`;
  $("summary").textContent = [
    `The class's threshold is ${found.threshold.toFixed(2)}.`,
    voted === found.label ? "" : `The votes were for ${voted}; a refiner changed the class.`,
    found.groups > 1 ? `Latent group ${found.group} found it, one of ${found.groups}.` : "The class has one latent group.",
  ].join(" ");
  showMap(found.map);
  showPatches(found);
  showExamples(found);
  showChanges(found);
}

const boxes = detections.map((found, index) => {
  const score = found.score.toFixed(2), name = `${index + 1}. ${found.label}, ${score}`;
  $("list").append(html("option", { style: `border-color: ${found.colour}` }, `${name}, at ${corners(found.xyxy)}`));
  const rect = box(found.xyxy, { stroke: found.colour }, svg("title", {}, name));
  rect.addEventListener("click", () => select(index));
  return rect;
});
// Small boxes lie on top, where a click can reach them.
const area = rect => rect.getAttribute("width") * rect.getAttribute("height");
$("boxes").append(...[...boxes].sort((a, b) => area(b) - area(a)));

for (const id of ["class", "overlay"]) $(id).addEventListener("input", () => showMap($("class").selectedIndex));
showMap(0);
if (detections.length) {
  $("list").addEventListener("change", () => select(Math.max($("list").selectedIndex, 0)));
  addEventListener("keydown", event => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey || [$("class"), $("overlay")].includes(event.target)) return;
    event.preventDefault();
    select(($("list").selectedIndex + step + detections.length) % detections.length);
  });
  select(0);
}
