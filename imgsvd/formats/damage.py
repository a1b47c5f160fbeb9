"""What is wrong with a file that breaks its format's rules."""


class DamageError(Exception):
    """The content breaks its format's rules. The message is a clause, such as "it has no size"."""


class CutShortError(DamageError):
    def __init__(self) -> None:
        super().__init__("it is cut short")
