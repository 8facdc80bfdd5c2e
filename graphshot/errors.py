"""The errors that graphshot reports to its users."""

NO_WINDOWS = (
    "graphshot does not run on Windows itself. Install it in WSL (`wsl --install`), "
    "which can use NVIDIA GPUs too."
)


class GraphshotError(Exception):
    """A problem the user can fix. The message names the cause and the next step."""


class BadFileError(GraphshotError):
    """One input file cannot be used. It fails alone, and the run goes on."""
