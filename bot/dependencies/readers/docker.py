"""Dockerfiles and Compose files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.dependencies.pins import Pin
from bot.dependencies.readers import references, shell
from bot.dependencies.readers.documents import string, strings, table
from bot.dependencies.readers.yaml_documents import load_yaml


def read_dockerfile(text: str) -> Iterator[Pin]:
    if re.match(r"#\s*escape\s*=\s*`", text):
        text = text.replace("`\n", "\\\n")
    script = shell.Script()
    stage = ""
    for line in shell.logical_lines(text):
        instruction, *rest = line.split(None, 1) or [""]
        instruction = instruction.upper()
        body = "".join(rest)
        words = next(shell.split(body), [])
        if instruction in ("FROM", "COPY"):
            images = [word.removeprefix("--from=") for word in words if word.startswith("--from=")]
            if instruction == "FROM":
                names = [word for word in words if not word.startswith("--")]
                images = names[:1]
                stage = "".join(names[2:3])[:100]
            for pin in script.variables.read(images, _images):
                yield replace(pin, scope=stage)
        elif instruction == "ENV" and len(words) > 1 and "=" not in words[0]:
            yield from script.command([f"{words[0]}={' '.join(words[1:])}"], stage)
        elif instruction in ("ARG", "ENV"):
            yield from script.command(words, stage)
        elif instruction == "RUN" and body.startswith("["):
            yield from script.command(re.findall(r'"([^"]*+)"', body), stage)
        elif instruction not in ("LABEL", "MAINTAINER", "EXPOSE", "HEALTHCHECK"):
            for command in shell.split(body if instruction == "RUN" else line):  # or a here-document's line
                yield from script.command(command, stage)
    yield from script.variables.pins()


def _images(words: list[str]) -> list[Pin]:
    return [pin for word in words for pin in references.in_image(word)]


def read_compose(text: str) -> Iterator[Pin]:
    script = shell.Script()
    document = load_yaml(text)
    for name, service in table(document.get("services", document)).items():  # the first format had no key
        name = name[:100]
        arguments = table(service, "build").get("args")
        # Where the service is built here, `image` names the result.
        images = [] if "build" in table(service) else [string(table(service).get("image"))]
        pairs = [(key, string(value)) for key, value in table(arguments).items()]
        for key, value in pairs or (each.partition("=")[::2] for each in strings(arguments)):
            if key.upper().endswith("IMAGE"):
                images.append(value)
            else:
                yield from script.command([f"{key}={value}"], name)
        for image in images:
            yield from (replace(pin, scope=name) for pin in references.in_image(image, guessed=True))
    yield from script.variables.pins()
