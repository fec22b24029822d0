package probe

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// This file reads the numbers that several steps meet in files and output.

// parseAmount refuses the words that ParseFloat takes for numbers, and what is below zero.
func parseAmount(word string) (float64, bool) {
	amount, err := strconv.ParseFloat(word, 64)
	return amount, err == nil && amount >= 0 && !math.IsInf(amount, 0)
}

func numberIn(files map[string]string, path string, otherwise int) int {
	number, err := strconv.Atoi(strings.TrimSpace(files[path]))
	if err != nil {
		return otherwise
	}
	return number
}

func parseUptime(file string) (time.Duration, bool) {
	word, _, whole := strings.Cut(file, " ")
	uptime, err := time.ParseDuration(word + "s")
	return uptime, whole && err == nil && uptime >= 0
}
