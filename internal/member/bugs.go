package member

// Bug is one thing that a member does wrong. Each is a mistake that client
// libraries or applications have made, and the only one that the member makes.
type Bug int

// Bugs in keeping a membership.
const (
	// CachesCoordinator never looks the coordinator up a second time.
	CachesCoordinator Bug = iota + 1
	// GivesUpWhenRemoved goes on running, and never joins again.
	GivesUpWhenRemoved
	// SilentWhileBusy sends no heartbeat until it has handled all that it fetched.
	SilentWhileBusy
	// NeverLetsGo heartbeats, and ignores every demand to give up partitions.
	NeverLetsGo
	// RejoinsAtEachRefresh takes any metadata lookup for a change.
	RejoinsAtEachRefresh
	// IgnoresFencing carries on when a heartbeat says that it is no member.
	IgnoresFencing
	// IgnoresRefusedCommits carries on until its next heartbeat, however many
	// commits are refused because it is no member.
	IgnoresRefusedCommits
	// FetchesWithoutHeartbeats carries on, however long its heartbeats fail.
	FetchesWithoutHeartbeats

	// Bugs in sharing out partitions, in a classic group.

	// SkipsSecondRound does not rejoin after a cooperative revocation.
	SkipsSecondRound
	// MovesInOneRound is a cooperative leader that waits for no revocation.
	MovesInOneRound
	// AssignsTwice is a leader that gives the first partition to every member.
	AssignsTwice
	// AssignsTooFew is a leader that leaves out the last partition.
	AssignsTooFew
	// IgnoresNewPartitions is a leader that does not watch the topics.
	IgnoresNewPartitions

	// Bugs in fetching.

	// HaltsInRebalance fetches nothing while it waits for a cooperative round, or
	// prepares to give up a partition under KIP-848.
	HaltsInRebalance
	// DropsAfterFailedLookup never reads a partition whose OffsetFetch failed.
	DropsAfterFailedLookup
	// ResetsAfterFailedLookup starts such a partition at the end of its log.
	ResetsAfterFailedLookup
	// CachesLeaders keeps fetching from a partition's first leader.
	CachesLeaders
	// IgnoresOutOfRange keeps asking for an offset that was deleted.
	IgnoresOutOfRange
	// DiscardsBatches asks for the same records again and again.
	DiscardsBatches
	// KeepsFetchingRevoked never stops a revoked partition's fetcher.
	KeepsFetchingRevoked
	// HandlesAfterRevoke works off its buffer after it has let go.
	HandlesAfterRevoke

	// Bugs in committing.

	// TrustsSentCommits counts an offset as committed once it has been sent.
	TrustsSentCommits
	// RetriesOutdatedCommit sends a failed commit again after a newer one.
	RetriesOutdatedCommit
	// AbandonsSlowCommit hangs up on a commit after two heartbeat intervals.
	AbandonsSlowCommit
	// CommitsRevoked goes on committing its last offset in a revoked partition.
	CommitsRevoked
	// ResumesFromOldPosition skips the lookup for a partition that it once had.
	ResumesFromOldPosition
	// CommitsPrefetched commits what it has fetched, handled or not.
	CommitsPrefetched
	// CommitsOneTooMany adds one to an offset that is already the next to read.
	CommitsOneTooMany
	// SkipsCommitOnRevoke lets go without committing what it has handled.
	SkipsCommitOnRevoke
)

func (m *Member) has(bug Bug) bool { return m.config.Bug == bug }
