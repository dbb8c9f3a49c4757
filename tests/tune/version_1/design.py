"""The machine that `design.json` was tuned for. Neither file may ever change."""

from fsmgen import Machine

sender = Machine("sender")
data, go = sender.input("data", 4), sender.input("go")
line, done = sender.output("line", default=1), sender.output("done")
busy = sender.output("busy", registered=True)
shift, left = sender.register("shift", 4), sender.register("left", 2, init=3)
idle, send = sender.states("idle", "send")
lead, bits = send.states("lead", "bits")

idle.goto(send, when=go & ~data.matches("11-1"), do=shift.eq(data))
send.during(busy.eq(1))
lead.goto(bits, after=5)
bits.during(line.eq(shift[0]))
bits.goto(idle, after=3, when=left == 0, do=done.eq(1))
bits.goto(bits, after=3)
bits.on_exit(shift.eq(shift >> 1), left.eq(left - 1))
