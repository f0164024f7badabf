import pytest
from desk import Desk
from qgis.core import QgsProcessingFeedback, QgsProject
from road_asset_mapper import classFactory


class Feedback(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.steps = []
        self.progressChanged.connect(self.steps.append)


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    plugin = classFactory(None)
    plugin.initProcessing()
    yield plugin
    QgsProject.instance().clear()


@pytest.fixture(autouse=True)
def empty_project():
    QgsProject.instance().clear()


@pytest.fixture
def desk():
    desk = Desk()
    yield desk
    desk.close()


@pytest.fixture
def feedback():
    return Feedback()


@pytest.fixture(scope="session")
def run(plugin):
    import processing

    def run(name, feedback=None, **parameters):
        values = {k: str(v) if hasattr(v, "parts") else v for k, v in parameters.items()}
        return processing.run(f"roadassets:{name}", values, feedback=feedback)

    return run


@pytest.fixture(scope="session")
def inventory(run, rendered, tmp_path_factory):
    output = tmp_path_factory.mktemp("survey") / "front.gpkg"
    run(
        "mapsurvey",
        FRONT=rendered / "front.mp4",
        GPS=rendered / "drive.gpx",
        FRONT_CAMERA="hfov_deg=90",
        COUNTRY="DE",
        OUTPUT=output,
    )
    return output


@pytest.fixture(scope="session")
def steps(run, rendered, tmp_path_factory):
    """The files that the four steps write."""
    folder, camera = tmp_path_factory.mktemp("steps"), "hfov_deg=90"
    names = ("TRACK", "FRAMES", "DETECTIONS", "SIGNS", "MARKINGS")
    track, frames, detections, signs, markings = (folder / f"{name}.gpkg" for name in names)
    run("importtelemetry", INPUT=rendered / "front.mp4", GPS=rendered / "drive.gpx", TRACK=track)
    run("sampleframes", TRACK=track, FRAMES=frames)
    run("detectassets", FRAMES=frames, CAMERA=camera, DETECTIONS=detections)
    run(
        "georeference",
        FRAMES=frames,
        DETECTIONS=detections,
        CAMERA=camera,
        SIGNS=signs,
        MARKINGS=markings,
    )
    return {name: str(folder / f"{name}.gpkg") for name in names}
