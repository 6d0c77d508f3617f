from dataclasses import replace

import pytest
import torch
from torch.nn.functional import normalize

from afterword.latent.design import ADDITIONS, Design
from afterword.latent.library import balanced
from afterword.latent.module import MemoryModule, Stores
from afterword.latent.plan import PRESETS, Choices

PUBLISHED = Choices(without=("all",)).applied_to(PRESETS["gpu"]).design


def random_stores(chunks=9):
    torch.manual_seed(0)
    questions, values = (normalize(torch.randn(3, n, 16), dim=-1) for n in (1, chunks))
    return Stores(questions[:, 0], torch.rand(3, chunks) / 2, values, torch.ones(3, chunks, dtype=torch.bool))


def make_module(design=None):
    module = MemoryModule(16, 24, design or Design()).eval()
    if module.design.frame:
        module.start_frames(torch.randn(16, 24), 0.5)
    return module


@pytest.mark.parametrize(("encoder", "model", "count"), [(2560, 4096, 194_123_776), (384, 576, 4_370_496)])
def test_the_published_design_has_the_published_number_of_parameters(encoder, model, count):
    with torch.device("meta"):
        module = MemoryModule(encoder, model, PUBLISHED)
    assert sum(weight.numel() for weight in module.parameters()) == count


@pytest.mark.parametrize("off", ADDITIONS)
def test_the_order_of_chunks_does_not_matter_and_an_absent_one_has_no_effect(off):
    module, stores = make_module(replace(Design(), **{off: False})), random_stores()
    stores.present[:, 0] = False
    backwards = Stores(stores.questions, *(part[:, 1:].flip(1) for part in stores[1:]))
    readout = module(stores)
    assert readout.vectors.shape == (3, 16, 24)
    torch.testing.assert_close(readout.vectors, module(backwards).vectors, atol=1e-4, rtol=0)
    torch.testing.assert_close(readout.attention.sum(1), torch.ones(3))
    assert not readout.attention[:, 0].any()


def test_an_empty_store_rests_on_the_null_chunk():
    readout = make_module()(random_stores(chunks=0))
    assert readout.vectors.isfinite().all()
    assert readout.attention.tolist() == [[1], [1], [1]]


def test_calibration_makes_attention_follow_the_cosine_and_output_as_long_as_tokens():
    module, stores = make_module(Design(frame=False)), random_stores()
    stores.similarity[:, 4] = 1
    module.calibrate(stores.values.flatten(0, 1), stores, torch.tensor([4, 4, 4]), token_norm=3.2)
    vectors, attention = module(stores)
    assert attention[:, :-1].argmax(1).tolist() == [4, 4, 4]
    assert vectors.norm(dim=-1).mean().item() == pytest.approx(3.2, rel=1e-3)


def test_balancing_reorders_the_chunks_under_a_title_and_never_the_titles():
    cosines, added = torch.tensor([[0.9, 0.88, 0.89]]), torch.tensor([[0.1, 0.3, 0.9]])
    scores = balanced(cosines, added, titles=torch.tensor([[5, 5, 2]]))[0]
    assert scores.argmax() == 1
    assert scores.max().item() == pytest.approx(0.9)
