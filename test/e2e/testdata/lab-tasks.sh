# shellcheck shell=bash
# The manual's five tasks, as examples/lab/README.md sets them up. It runs in the README's shell, beside its server.

# await TEXT COMMAND... repeats the command until it prints the text.
await() {
	local text=$1 deadline=$((SECONDS + 90)) out
	shift
	until out=$("$@" 2>&1 || :) && [[ $out == *"$text"* ]]; do
		((SECONDS < deadline)) || { echo "no \"$text\" in: $out" >&2; return 1; }
		sleep 0.2
	done
	echo "$out"
}

# A job died.
job=$(sbatch --parsable -N3 --gpus-per-node=4 -t 10 -o /tmp/lab/job.out --wrap 'srun sleep 300')
await RUNNING scontrol show job "$job" >/dev/null
/tmp/lab/break ccw-gpu-2 xid79
await 'Done: the job was restarted' nodemend explain --job "$job"
scancel "$job"

# Send an RMA.
await 'the ticket is open: LAB-1' nodemend explain ccw-gpu-2
while nodemend explain ccw-gpu-2 | grep -q 'free by'; do sleep 0.2; done
(cd /tmp/lab && nodemend bundle ccw-gpu-2 && tar xzOf nodemend-*.tar.gz --wildcards '*/summary.txt')
nodemend replace --done ccw-gpu-2 --wait && exit 1
/tmp/lab/repair ccw-gpu-2
nodemend replace --done ccw-gpu-2 --wait

# A node is stuck.
/tmp/lab/break ccw-gpu-4 no-sudo
await 'Now:  attention' nodemend explain ccw-gpu-4
/tmp/lab/repair ccw-gpu-4
nodemend retry ccw-gpu-4
await 'Now:  closed' nodemend explain ccw-gpu-4

# Upgrade the driver. One restart also takes up the edits for the rack.
kill %%
wait
cp -r examples/driver-upgrade/{driver-install,driver-version,policies} /tmp/lab/
grep '^  driver-' examples/driver-upgrade/nodemend.yaml >>/tmp/lab/nodemend.yaml
baseline=$(sed -n 's/^ *\(skus: .*\)gpu-\[65-72\]/\1ccw-gpu-[1-4]/p' docs/operate/accept-rack.md)
sed -i "s/^skip: .*/skip: [health, dcgm-diag-3, thermal, nccl]/; s/^skus: .*/$baseline/" /tmp/lab/policies/checks.yaml
nodemend serve 2>>/tmp/lab/log &
await 'would run' nodemend run driver-upgrade ccw-gpu-1 --dry-run
nodemend run driver-upgrade ccw-gpu-1 --wait

# Accept a rack.
/tmp/lab/break ccw-gpu-3 slow
scontrol update NodeName='ccw-gpu-[1-4]' State=DRAIN Reason=new
nodemend accept 'ccw-gpu-[1-4]' --for 1s && exit 1

# No campaign starts on a playbook that has just been edited.
sed -i s/580.95.05/580.82.07/ /tmp/lab/policies/playbooks/driver-upgrade.yaml
nodemend run driver-upgrade ccw-gpu-1 && exit 1
