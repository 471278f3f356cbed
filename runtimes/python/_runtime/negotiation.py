"""Settings and revisions: what each side says of an extension, and where in its capabilities it says it."""

import json
from collections.abc import Mapping

from mcp import ClientSession
from pydantic import ValidationError

from .envelope import JsonObject, encode_object, find_object, is_legacy, omit_keys
from .table import Descriptor
from .wire import WireType, to_wire


def check_own_settings(
    extension: Descriptor, schema: WireType[object] | None, settings: object
) -> JsonObject:
    """Returns one side's own settings as they are sent, with the revision. Raises if they are malformed."""
    wire = encode_object(settings)
    revision = {} if extension.revision is None else {"revision": extension.revision}
    if not extension.settings_declare_revision:
        if wire.get("revision", extension.revision) != extension.revision:
            raise ValueError(
                f'The settings for "{extension.id}" have {describe_revision(wire)}, '
                f"and its manifest has {describe_revision(revision)}"
            )
        wire = omit_keys(wire, "revision")
    if schema is not None and (issues := schema.validate(wire)):
        raise ValueError(f'Invalid settings for "{extension.id}": {issues[0]}')
    return {**revision, **wire}


def has_other_revision(
    extension: Descriptor, schema: WireType[object] | None, settings: JsonObject
) -> bool:
    """Whether the peer that sent these settings implements another revision of the extension (SEP-3392)."""
    if extension.settings_declare_revision:
        issues = schema.validate(settings) if schema else []
        return any(issue.path == ("revision",) for issue in issues)
    if extension.revision is None:
        return "revision" in settings
    return settings.get("revision") != extension.revision


def describe_revision(settings: Mapping[str, object]) -> str:
    """Names the revision of some settings, for a message."""
    if "revision" not in settings:
        return "the first revision"
    return f"revision {json.dumps(settings['revision'], ensure_ascii=False)}"


def find_advertised(extension: Descriptor, session: ClientSession) -> JsonObject | None:
    """Returns the settings that a client's server advertises for an extension, unchecked."""
    place = find_place(extension, legacy=is_legacy(session.protocol_version))
    return find_object(getattr(session.server_capabilities, place, None), extension.id)


def explain_other_revision(
    extension: Descriptor, advertised: JsonObject | None, declared: JsonObject
) -> str | None:
    """Names both revisions, if the server's is not the client's."""
    schema = extension.server_settings
    if advertised is None or not has_other_revision(extension, schema, advertised):
        return None
    return f"the server has {describe_revision(advertised)}, and the client has {describe_revision(declared)}"


def read_peer_settings(
    extension: Descriptor, schema: WireType[object], settings: JsonObject
) -> object:
    """Returns the model of the other side's settings, or the `Issue` that is wrong with them.

    A peer may be newer, so keys that the schema does not know are kept, even where it is closed.
    """
    checked = settings
    if not extension.settings_declare_revision:
        checked = omit_keys(settings, "revision")
    if issues := schema.validate(checked):
        try:
            known = to_wire(schema.from_wire(checked, unknown_keys="ignore"))
        except ValidationError:
            return issues[0]
        if issues := schema.validate(known):
            return issues[0]
    try:
        return schema.from_wire(settings, unknown_keys="allow")
    except ValidationError:
        # The schema gives its other keys a type that the revision does not have.
        return schema.from_wire(checked, unknown_keys="allow")


def spell_for_sdk(identifier: str) -> str:
    """The SDK refuses an identifier with a second slash, so such an extension is registered with dots in their place."""
    prefix, _, name = identifier.partition("/")
    return f"{prefix}/{name.replace('/', '.')}"


def find_place(extension: Descriptor, *, legacy: bool) -> str:
    """Returns the key of `capabilities` under which an extension is negotiated."""
    if extension.legacy != "experimental":
        return "extensions"
    return "experimental" if legacy or extension.id.count("/") > 1 else "extensions"


def place_settings(
    capabilities: object,
    extension: Descriptor,
    settings: JsonObject | None,
    *,
    legacy: bool,
) -> JsonObject:
    """Returns capabilities that have an extension's settings where its manifest puts them, or else lack it."""
    placed = omit_keys(find_object(capabilities) or {}, "extensions")
    listed = find_object(capabilities, "extensions") or {}
    if others := omit_keys(listed, spell_for_sdk(extension.id)):
        placed["extensions"] = others
    if settings is not None and (extension.legacy or not legacy):
        place = find_place(extension, legacy=legacy)
        placed[place] = {**(find_object(placed, place) or {}), extension.id: settings}
    return placed


def is_switched_on(settings: JsonObject, when: str | None) -> bool:
    """Whether a method's `when` setting is on. An empty object is on, as it is in TypeScript."""
    return when is None or settings.get(when) not in (None, False, "")
