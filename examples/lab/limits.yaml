
# A lab has more faults in an hour than a cluster has in a day.
drain: {max: 100, per: 10m}
reboot: {per_node: 100}
remedy: {per_node: 100}
replace: {max: 100, per: 24h}
