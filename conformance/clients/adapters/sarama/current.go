//go:build !legacy

package main

import "github.com/IBM/sarama"

func init() {
	strategies["cooperative/cooperative-sticky"] = sarama.NewBalanceStrategyCooperativeSticky
}
