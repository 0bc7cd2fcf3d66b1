# shellcheck shell=bash
# Speaks the protocol of compare --exec, with made-up times: four parts of 10 ms. Notes each start
# and each turn in the file log.
echo "$0 start" >>log
echo "{\"kinebench_turns\": 1, \"suite_version\": ${suite_version:-1}, \"workloads\": [${workloads:-\"a.b\"}]}"
part=0
while read -r request; do
    if [[ $request =~ \"run\":\ ([0-9]+) ]]; then
        ${before_run:-}
        milliseconds=0
        for ((left = BASH_REMATCH[1]; left > 0; left--)); do
            ((milliseconds += ++part % 4 ? 10 : ${last_part:-10}))
        done
        echo "$0 turn" >>log
        echo "{\"seconds\": ${milliseconds}e-3, \"a later key\": true}"
    else
        echo "{\"parts\": ${parts:-4}, \"items\": 100, \"checksum\": \"${checksum:-aa}\"}"
    fi
done
