from tests.ingest.helpers import *  # noqa: F403
