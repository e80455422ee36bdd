"""The fake joins the deferred copies of one loop. A program must not be able to tell."""

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.streams.support import noise, spans_in

PROGRAM = dp.Program.from_source("""
    #include <doca_dpa_dev.h>
    #include <doca_dpa_dev_buf.h>
    #include <doca_dpa_dev_sync_event.h>

    struct job { uint64_t ops, completion, done, dst, src, size, step, count; uint32_t mmap; };

    __dpa_global__ void copy_in_a_loop(uint64_t arg)
    {
        struct job *job = (struct job *)arg;
        doca_dpa_dev_completion_element_t element;
        uint64_t to = job->dst, from = job->src;

        for (uint64_t i = 1; i < job->count; i++, to += job->step, from += job->step)
            doca_dpa_dev_post_memcpy(job->ops, job->mmap, to, job->mmap, from, job->size,
                                     DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
        doca_dpa_dev_post_memcpy(job->ops, job->mmap, to, job->mmap, from, job->size,
                                 DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
        while (!doca_dpa_dev_get_completion(job->completion, &element))
            ;
        doca_dpa_dev_sync_event_update_set(job->done, 1);
        doca_dpa_dev_thread_finish();
    }
""")


def copy_in_a_loop(ctx, memory, *, dst, step, count):
    """Copies of 8 bytes from the start of `memory`, on a queue of 16 slots."""
    Job, mmap, done = ctx.struct("job"), ctx.mmap(memory), ctx.sync_event()
    completion = ctx.completion(16)
    ops = ctx.async_ops(16, completion=completion)
    places = {"mmap": mmap, "dst": mmap.address + dst, "src": mmap.address}
    job = Job(ops=ops, completion=completion, done=done, size=8, step=step, count=count, **places)
    thread = ctx.thread("copy_in_a_loop", ctx.to_device(job))
    thread.run()
    thread.notify()
    done.wait()


@pytest.mark.parametrize(("dst", "step"), [(256, 8), (256, 16), (256, 0), (8, 8), (24, 8)])
def test_deferred_copies_take_effect_one_after_another(dst, step):
    memory, expected = noise(512), noise(512)
    for offset in np.arange(16) * step:
        expected[dst + offset : dst + offset + 8] = expected[offset : offset + 8]
    with dp.open("fake", seed=0) as device, device.context(PROGRAM) as ctx:
        copy_in_a_loop(ctx, memory, dst=dst, step=step, count=16)
    assert np.array_equal(memory, expected)


def test_each_deferred_copy_takes_a_slot():
    overflow = pytest.raises(dp.KernelFault, match="0 in flight and 16 not flushed")
    with dp.open("fake", seed=0) as device, device.context(PROGRAM) as ctx, overflow:
        copy_in_a_loop(ctx, noise(512), dst=256, step=8, count=17)


def test_each_chunk_has_its_own_span_and_time(tmp_path):
    profile = dp.DeviceProfile(copy_bandwidth=1e6, copy_latency=1e-9)
    with dp.open("fake", seed=0, profile=profile) as device, device.context() as ctx:
        stream, buffer = ctx.stream(chunk_size=1000), ctx.alloc(5000)
        with device.trace(tmp_path / "run.json"):
            stream.copy(buffer, noise(5000)).result()
    chunks = [s for s in spans_in(tmp_path / "run.json") if s["track"].startswith("async ops")]
    assert [chunk["args"]["bytes"] for chunk in chunks] == [1000] * 5
    assert [chunk["dur"] for chunk in chunks] == pytest.approx([1000] * 5, rel=1e-3)
