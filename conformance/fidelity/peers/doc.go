// Package peers scores kfake and librdkafka's mock cluster on the fidelity cases.
package peers
