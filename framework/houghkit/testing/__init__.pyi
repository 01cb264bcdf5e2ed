from .conformance import Check as Check
from .conformance import check_component as check_component
from .conformance import checks_for as checks_for
