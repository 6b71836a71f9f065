"""Results as JSON."""

import json
import re

from vramlab.base.secrets import mask_json
from vramlab.results.kinds import Result

# A text has no raw line break in it, so this matches nothing else.
_LIST_OF_NUMBERS = r"\[\n[-0-9,\n ]+\]"


def render(result: Result) -> str:
    """A list of whole numbers, which may be a long timeline, takes one line."""
    # A certificate must keep its digest.
    text = json.dumps(result if result["kind"] == "certificate" else mask_json(result), indent=2)
    return re.sub(_LIST_OF_NUMBERS, lambda match: "".join(match[0].split()), text) + "\n"
