"""A DPA thread that answers requests, over one message queue in each direction."""

import asyncio
from pathlib import Path

import doca_py as dp

SIZE, COUNT = 8, 100

program = dp.Program(Path(__file__).with_suffix(".c"))

with dp.open() as device, device.context(program) as ctx:
    Server, Request, Reply = map(ctx.struct, ("server", "request", "reply"))
    server = ctx.alloc(dp.sizeof(Server))
    thread = ctx.thread("serve", server)
    arrived = ctx.message_completion(SIZE, thread=thread)
    requests = ctx.queue_to_dpa(SIZE, completion=arrived)
    replies = ctx.queue_from_dpa(SIZE, completion=ctx.completion(SIZE, thread=thread))
    server.write(
        Server(arrived=arrived, requests=requests, replies=replies, reply_to=replies.consumer_id)
    )
    ctx.rpc("grant", requests, SIZE)
    thread.run()

    requests.send(Request(id=0, a=6, b=7))
    assert replies.receive(Reply, timeout=5).product == 42

    # More requests than both queues hold: the sender waits whenever the receiver falls behind.
    async def ask():
        for n in range(COUNT):
            await requests.send_async(Request(id=n, a=n, b=n), timeout=5)

    async def listen():
        return [await replies.receive_async(Reply, timeout=5) for _ in range(COUNT)]

    async def main():
        return (await asyncio.gather(ask(), listen()))[1]

    answers = [(reply.id, reply.product) for reply in asyncio.run(main())]

assert answers == [(n, n * n) for n in range(COUNT)]
print(f"{device.backend}: {len(answers)} replies, through queues of {SIZE}")
