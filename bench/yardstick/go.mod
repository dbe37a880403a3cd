module belay/bench/yardstick

go 1.26
