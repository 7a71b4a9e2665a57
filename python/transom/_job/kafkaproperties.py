"""Reads the properties of Java's Kafka clients. No message here may hold a value, but for a keyword."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from transom._job import verdicts

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_REFUSED = {
    "config.providers": "read the values in the script",
    "interceptor.classes": "do its work in a map",
    "partitioner.class": "give the records a key, by set_key_serialization_schema",
    "sasl.client.callback.handler.class": "give a username and a password in sasl.jaas.config",
    "sasl.login.callback.handler.class": "give a username and a password in sasl.jaas.config",
}
# The class may be shaded. A value is in either kind of quotes, or none.
_LOGIN_MODULE = re.compile(r"\s*(?:[\w$]+\.)*(?:Plain|Scram)LoginModule\s+\w+\s")
_LOGIN_OPTION = re.compile(r"""([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


class Properties:
    """Each is taken by what honours it. They may hold secrets, so a pickle has none of them."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Properties, ()

    def update(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            if name in _REFUSED:
                verdicts.refuse(f"the Kafka property {name}", _REFUSED[name])
            elif value is not None:
                self._values[name] = str(value)

    def copy(self) -> Properties:
        copied = Properties()
        copied._values = dict(self._values)
        return copied

    def take(self, name: str, default: str = "") -> str:
        return self._values.pop(name, default)

    def take_switch(self, name: str, default: bool) -> bool:
        return self.take_keyword(name, ("true", "false"), str(default).lower()) == "true"

    def take_count(self, name: str) -> int:
        """It is 0 if there is none."""
        given = self.take(name, "0").strip()
        if given.isdecimal():
            return int(given)
        verdicts.object_to(f"the Kafka property {name} must be a whole number")
        return 0

    def take_keyword(self, name: str, keywords: tuple[str, ...], default: str) -> str:
        given = self.take(name, default).strip().lower()
        for keyword in keywords:
            if keyword.lower() == given:
                return keyword
        verdicts.object_to(f"the Kafka property {name} must be one of {', '.join(keywords)}")
        return default

    def take_connection(self) -> dict[str, Any]:
        """The host's settings for reaching the brokers. It comes last, and notes the properties that are left."""
        protocol = self.take_keyword("security.protocol", _PROTOCOLS, "PLAINTEXT")
        connection = {
            "brokers": self._take_brokers(),
            "sasl": self._take_login() if protocol.startswith("SASL") else None,
            "tls": self._take_encryption() if protocol.endswith("SSL") else None,
        }
        for name in self._values:
            verdicts.ignore(f"the Kafka property {name}")
        return connection

    def _take_brokers(self) -> str:
        addresses = [address.rpartition("://")[2].strip() for address in self.take("bootstrap.servers").split(",")]
        brokers = ",".join(filter(None, addresses))
        if not brokers or "@" in brokers:
            verdicts.object_to("a Kafka connector needs its bootstrap.servers, as host:port,host:port")
            return ""
        return brokers

    def _take_login(self) -> dict[str, str] | None:
        mechanism = self.take("sasl.mechanism", "GSSAPI").strip().upper()
        entry = self.take("sasl.jaas.config")
        if mechanism not in _MECHANISMS:
            known = mechanism in ("GSSAPI", "OAUTHBEARER", "AWS_MSK_IAM")
            what = f"the sasl.mechanism {mechanism}" if known else "this sasl.mechanism"
            verdicts.refuse(what, f"set it to one of {', '.join(_MECHANISMS)}, or log in by a TLS certificate")
            return None
        options = {
            name: bare or _unescape(double or single) for name, double, single, bare in _LOGIN_OPTION.findall(entry)
        }
        if not _LOGIN_MODULE.match(entry) or "username" not in options or "password" not in options:
            verdicts.object_to(
                "the Kafka property sasl.jaas.config must name a PlainLoginModule or a ScramLoginModule, "
                'as in: ScramLoginModule required username="..." password="...";'
            )
            return None
        if options.get("tokenauth", "").lower() == "true":
            verdicts.refuse("a login by delegation token", "use a user's own SCRAM password")
        return {"mechanism": mechanism, "user": options["username"], "password": options["password"]}

    def _take_encryption(self) -> dict[str, Any]:
        keystore = self._take_store("ssl.keystore", "certificate.chain", "key")
        if keystore is not None:
            keystore["key_password"] = self.take("ssl.key.password")
        return {
            "truststore": self._take_store("ssl.truststore", "certificates"),
            "keystore": keystore,
            "checks_host": self.take("ssl.endpoint.identification.algorithm", "https").strip() != "",
        }

    def _take_store(self, prefix: str, *inline: str) -> dict[str, str] | None:
        self.take(f"{prefix}.type")  # The contents show it.
        store = {
            "location": self.take(f"{prefix}.location").strip(),
            "text": "\n".join(self.take(f"{prefix}.{name}") for name in inline).strip(),
            "password": self.take(f"{prefix}.password"),
        }
        return store if store["location"] or store["text"] else None


def _unescape(text: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return chr(int(match[1], 8)) if match[1][0] in "01234567" else _ESCAPED.get(match[1], match[1])

    return _ESCAPE.sub(unescaped, text)
