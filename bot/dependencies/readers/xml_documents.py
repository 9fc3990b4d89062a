"""Parsing XML that anyone may have written."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.sax import ContentHandler, SAXException
from xml.sax.xmlreader import AttributesImpl

import defusedxml.sax

from bot.dependencies.readers.documents import MOST_DEPTH, TOO_DEEP, Unreadable


def load_xml(text: str) -> Element:
    """Parses XML without namespaces. Named entities are dropped: no version is written with one."""
    if "<!ATTLIST" in text:
        raise Unreadable("it declares attributes of its own")
    text = re.sub(r"&\w{1,40};", "", re.sub(r"\A\s*+<\?xml[^>]*+>", "", text))
    handler = _XmlBuilder()
    try:
        defusedxml.sax.parseString(text.encode(), handler)
    except (SAXException, ValueError, LookupError) as error:
        raise Unreadable(f"it is not valid XML: {str(error).removeprefix('<unknown>:')}") from error
    return handler.tree.close()


class _XmlBuilder(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.tree = TreeBuilder()
        self._depth = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise Unreadable(TOO_DEEP)
        self.tree.start(name, dict(attrs.items()))

    def endElement(self, name: str) -> None:
        self._depth -= 1
        self.tree.end(name)

    def characters(self, content: str) -> None:
        self.tree.data(content)
