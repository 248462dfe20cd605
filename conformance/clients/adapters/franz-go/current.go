//go:build !legacy

package main

import "github.com/twmb/franz-go/pkg/kgo"

func consumerProtocol() kgo.Opt { return kgo.ServerSideBalancer() }
