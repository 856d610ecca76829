"""The table of objectives. A new one is a file beside this one and a row in `OBJECTIVES`."""

from collections.abc import Callable

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import require_choice
from jaxdehaze.losses.curricular import CurricularObjective
from jaxdehaze.losses.objective import Objective
from jaxdehaze.losses.pixel import RootMeanSquareObjective
from jaxdehaze.losses.three_stage import ThreeStageObjective

OBJECTIVES: dict[str, Callable[[Settings], Objective]] = {
    "curricular": CurricularObjective,
    "three_stage": ThreeStageObjective,
    "rms": RootMeanSquareObjective,
}


def build_objective(settings: Settings) -> Objective:
    """Refuses settings under which the objective cannot work."""
    require_choice("loss.name", settings.loss.name, OBJECTIVES)
    return OBJECTIVES[settings.loss.name](settings)
