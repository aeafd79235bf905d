"""Reads a server's settings from its flags and variables."""

import typer
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lexpact.server.settings import Settings


class _Flags(BaseSettings, Settings):
    """Run the gRPC server. Each flag is also a variable: --metrics-port is LEXPACT_METRICS_PORT."""

    model_config = SettingsConfigDict(
        env_prefix="LEXPACT_",
        env_ignore_empty=True,
        cli_prog_name="lexpact serve",
        cli_kebab_case=True,
        cli_implicit_flags=True,
        cli_hide_none_type=True,
    )


def read_settings(arguments: list[str]) -> Settings:
    try:
        return _Flags(_cli_parse_args=arguments)  # type: ignore[call-arg]
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        source = f"--{name.replace('_', '-')} or LEXPACT_{name.upper()}"
        message = f"{problem['input']!r}: {problem['msg']}."
        raise typer.BadParameter(message, param_hint=source) from None
