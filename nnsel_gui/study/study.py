"""The immutable document. Each edit returns a new study, on which undo and the result keys rely."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.time_index import IndexChoice
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import SETTINGS, Setting
from nnsel_gui.study.structure_settings import GROUP, TIME

MAX_MODEL_COUNT = 500

_UNIQUE_NAME_MESSAGE = Message("Each model needs a unique name.")


@dataclass(frozen=True)
class Model:
    name: str
    formula: str
    colour: int  # palette index, unchanged when other models are added or removed


@dataclass(frozen=True)
class Study:
    data: Dataset | None = None
    models: tuple[Model, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # by key, where not the default

    def __post_init__(self) -> None:
        if len(self.models) > MAX_MODEL_COUNT:
            raise InputError(Message(t"At most {MAX_MODEL_COUNT} models can be listed. Use Search to compare more."))
        # Lags in computed columns and filters follow the chosen group and time, so the data set needs them.
        if self.data and self.data.index_choice != (choice := IndexChoice(self[GROUP], self[TIME])):
            object.__setattr__(self, "data", replace(self.data, index_choice=choice))

    def __getitem__[T](self, setting: Setting[T]) -> T:
        return self.settings.get(setting.key, setting.default)

    def with_setting(self, setting: Setting[Any], value: Any) -> Study:
        settings = {**self.settings, setting.key: setting.parse_value(value)}
        if settings[setting.key] == setting.default:
            del settings[setting.key]
        return replace(self, settings=settings)

    def with_models_added(self, *formulas: str) -> Study:
        names, colours = {m.name for m in self.models}, {m.colour for m in self.models}
        free_names = (name for name in _iter_default_names() if name not in names)
        free_colours = (colour for colour in count() if colour not in colours)
        added = map(Model, free_names, formulas, free_colours, strict=False)
        return replace(self, models=(*self.models, *added))

    def with_models_replaced(self, formulas: Sequence[str], names: Sequence[str] = ()) -> Study:
        """Replace every model, and remove references to the old ones from the settings."""
        study = replace(self, models=())
        for model in self.models:
            study = study._with_references_renamed(model.name, None)
        if not names:
            return study.with_models_added(*formulas)
        if len({str(name) for name in names} - {""}) < len(names):
            raise InputError(_UNIQUE_NAME_MESSAGE)
        return replace(study, models=tuple(map(Model, map(str, names), formulas, count())))

    def with_formula(self, index: int, formula: str) -> Study:
        """Set the formula of model `index`, or append a model if `index` is out of range."""
        if index >= len(self.models):
            return self.with_models_added(formula)
        return self.with_model(index, replace(self.models[index], formula=formula))

    def with_model(self, index: int, model: Model | None) -> Study:
        """Replace model `index`, or remove it if `model` is None."""
        before, after = self.models[:index], self.models[index + 1 :]
        old_name = self.models[index].name
        if model is None:
            return replace(self, models=before + after)._with_references_renamed(old_name, None)
        if not model.name or any(other.name == model.name for other in before + after):
            raise InputError(_UNIQUE_NAME_MESSAGE, model=index)
        study = replace(self, models=(*before, model, *after))
        return study if model.name == old_name else study._with_references_renamed(old_name, model.name)

    def _with_references_renamed(self, old_name: str, new_name: str | None) -> Study:
        """Rename a model in every setting, or remove it from them if `new_name` is None."""
        study = self
        for setting in (SETTINGS[key] for key in self.settings if key in SETTINGS):
            study = study.with_setting(setting, setting.with_model_renamed(self[setting], old_name, new_name))
        return study


def _iter_default_names() -> Iterator[str]:
    """A, B, …, Z, AA, AB, …"""
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))
