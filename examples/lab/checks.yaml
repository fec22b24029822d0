
# The lab's hardware needs no time to settle or to warm up.
boot_settle: 1s
ib_flapping: {watch: 2s}
thermal: {duration: 1s}
