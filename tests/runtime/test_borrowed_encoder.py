"""A short-lived process embeds in the service, and gets what its own encoder would give."""

import numpy as np

from afterword.models.encoder.borrowed import BorrowedEncoder
from afterword.models.encoder.encoder import load_encoder
from afterword.recall.opening import open_recaller
from afterword.runtime import control
from afterword.runtime.remote import share_encoder
from tests.rig import Rig

TEXT = "Déployer le vendredi est interdit. 金曜日 \ud800"


def results(encoder):
    tokens = np.array(encoder.tokenize(TEXT, query=True))
    return [
        encoder.encode([TEXT, ""]).tolist(),
        list(encoder.embed(TEXT, query=True).tokens),
        encoder.words(TEXT),
        encoder.token_likeness(tokens, tokens).tolist(),
        encoder.dimensions,
    ]


def test_it_equals_our_own_and_outlives_the_service(home):
    own = load_encoder()
    assert share_encoder(open_recaller(home)).index.encoder() is own
    Rig(home).start_service()
    try:
        borrowed = share_encoder(open_recaller(home)).index.encoder()
        assert isinstance(borrowed, BorrowedEncoder)
        assert results(borrowed) == results(own) and borrowed._requests_left
    finally:
        control.stop(home)
    assert results(borrowed) == results(own) and not borrowed._requests_left
