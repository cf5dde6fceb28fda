"""What all sections of the config share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from benchmap.errors import suggest

Text = Annotated[str, Field(min_length=1)]
SWITCHES = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off", "none"], False)


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def listed_once(value: Any) -> Any:
    return list({repr(item): item for item in listed(value)}.values())


Names = Annotated[list[Text], BeforeValidator(listed_once, json_schema_input_type=list[str] | str)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key `{key}`. {suggest(str(key), cls.model_fields)}")
        # A key with nothing after it counts as left out.
        return {key: value for key, value in given.items() if value is not None}
