from tests.learn.capture.conftest import model, new_session, project, recaller, transcripts_do_not_lag

__all__ = ["model", "new_session", "project", "recaller", "transcripts_do_not_lag"]
