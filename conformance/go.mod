module example.com/fakebroker/conformance

go 1.26.0

require example.com/fakebroker v0.0.0

replace example.com/fakebroker => ../
