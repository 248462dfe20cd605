package fidelity

// A member is what one client of either protocol remembers between requests.
type member struct {
	name, group, id    string
	instance           *string
	epoch, formerEpoch int32 // a classic member's generation counts as its epoch
	topics             []string
	assigned           partitions
	rebalanceMillis    int32

	sessionMillis int32
	protocolType  string
	protocols     []string
	protocol      string  // the group's choice
	data          *string // opaque metadata, in place of a subscription

	regex, assignor *string
}

// member reads the client that a step names. One that never joined has no id and epoch -1.
func (p *player) member(a *args) *member {
	return p.memberNamed(a.next())
}

func (p *player) memberNamed(name string) *member {
	if p.members[name] == nil {
		p.members[name] = &member{
			name: name, group: mainGroup, epoch: -1, formerEpoch: -1, topics: []string{"t"},
			rebalanceMillis: 120_000, sessionMillis: 120_000,
			protocolType: "consumer", protocols: []string{"range"}, protocol: "range",
		}
	}
	return p.members[name]
}

// rememberJoin keeps the options that joins of both protocols share.
func (m *member) rememberJoin(a *args) {
	m.group = a.text("group", m.group)
	m.instance = a.nullable("instance", m.instance)
	m.topics = a.list("topics", m.topics)
	m.rebalanceMillis = a.millis("rebalance", m.rebalanceMillis)
}

func (m *member) setEpoch(epoch int32) {
	if epoch != m.epoch {
		m.formerEpoch, m.epoch = m.epoch, epoch
	}
}

// An identity is how a request names its sender.
type identity struct {
	group, id string
	instance  *string
	epoch     int32
}

// identity is the member's own, except where the step's options say otherwise.
func (p *player) identity(m *member, a *args, epochKey string) identity {
	who := identity{p.qualify(a.text("group", m.group)), m.id, a.nullable("instance", m.instance), m.epoch}
	if a.has("id") {
		who.id = p.memberID(a.text("id", ""))
	}
	switch text := a.text(epochKey, ""); text {
	case "":
	case "former":
		who.epoch = m.formerEpoch
	case "next":
		who.epoch++
	default:
		who.epoch = a.parseNumber(text)
	}
	return who
}
