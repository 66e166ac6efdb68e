package io.weft.journal;

import static io.weft.journal.Histories.history;
import static io.weft.journal.Histories.stateAfter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.weft.api.AppId;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.journal.storage.DiskFolder;
import io.weft.journal.storage.JournalFile;
import io.weft.journal.storage.StoredState;
import io.weft.protocol.Blob;
import io.weft.protocol.Codec;
import io.weft.protocol.FeatureLevel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Journals at work and across restarts. The simulator tests them under faults. */
class JournalTest extends RunningJournals {
  @ParameterizedTest(name = "a snapshot every {0} appends")
  @ValueSource(ints = {2, 7, 10_000})
  void everyRestartHasAllThatWasCommittedAndAHigherEpoch(int interval) throws Exception {
    appendsPerSnapshot = interval;
    List<Entry> history = history(1);
    long epoch = 0;
    for (int committed = 0; committed < history.size(); committed++) {
      try (Member alone = new Member("rm1", 1)) {
        LeaderLease lease = leases.take();
        assertThat(lease.state().snapshot()).isEqualTo(stateAfter(history.subList(0, committed)));
        assertThat(lease.epoch()).isGreaterThan(epoch);
        epoch = lease.epoch();
        lease.append(List.of(history.get(committed))).join();
      }
    }
  }

  @ParameterizedTest(name = "a snapshot every {0} appends")
  @ValueSource(ints = {2, 10_000})
  void aMemberStoresAndOpensNothingOfAHigherFeatureLevel(int interval) throws Exception {
    appendsPerSnapshot = interval;
    startThree();
    LeaderLease lease = currentLease();
    List<String> followers =
        running.keySet().stream().filter(name -> !name.equals(active().name)).toList();
    running.get(followers.get(0)).close();
    List<Entry> longEnoughToPack = new ArrayList<>(List.of(new Entry.FeatureLevelRaised(2)));
    longEnoughToPack.addAll(Collections.nCopies(50, history(1).get(0)));
    lease.append(longEnoughToPack).join();
    repeat(lease, 20);

    Member behind = new Member(followers.get(0), 3, 1);
    assertThat(behind.failure.join()).hasMessageContaining("cluster is at feature level 2");
    StoredState stored = new StoredState(1);
    assertThatNoException()
        .isThrownBy(
            () ->
                JournalFile.read(
                    new DiskFolder(file(behind.name).getParent()), KEYS, stored::applyFrame));
    running.get(followers.get(1)).close();
    assertThatThrownBy(() -> new Member(followers.get(1), 3, 1))
        .hasMessageContaining("has only level 1");
  }

  @Test
  void aMemberThatIsAloneAfterARestoreDoesNotSpeakForTheOthersLevels() throws Exception {
    Member alone = new Member("rm1", 1);
    await().until(() -> alone.status.isActive("rm1"));
    assertThat(alone.status.commonFeatureLevel()).isEqualTo(FeatureLevel.LATEST);
    alone.close();

    Member oneOfThree = new Member("rm1", 3);
    await().until(() -> oneOfThree.status.isActive("rm1"));

    assertThat(oneOfThree.status.commonFeatureLevel()).isEqualTo(FeatureLevel.FIRST);
  }

  @Test
  void snapshotsBoundTheFile() throws Exception {
    appendsPerSnapshot = 10;
    Member alone = new Member("rm1", 1);
    repeat(leases.take(), 300);
    alone.close();
    assertThat(Files.size(file("rm1"))).isLessThan(30L * Codec.encode(history(1).get(0)).length);
  }

  @Test
  void largeAppendsBringTheSnapshotForward() throws Exception {
    appendsPerSnapshot = 200;
    long limit = settings("rm1", 3).bytesPerSnapshot();
    startThree();
    LeaderLease lease = currentLease();
    Blob checkpoint = new Blob(new byte[1 << 16]);
    List<Entry> history = new ArrayList<>(history(1));
    lease.append(history(1)).join();
    history.add(new Entry.CheckpointSaved(new AppId(1), checkpoint, 1));
    for (long bytes = 0; bytes < 2 * limit; bytes += checkpoint.length()) {
      lease.append(history.subList(history.size() - 1, history.size())).join();
    }

    await().until(() -> Files.size(file("rm1")) < 1.2 * limit);
    stopAll();
    startThree();
    assertThat(currentLease().state().snapshot()).isEqualTo(stateAfter(history));
  }

  @Test
  void followersKeepFewLargeAppendsOnTheirHeaps() throws Exception {
    appendsPerSnapshot = 400;
    startThree();
    LeaderLease lease = currentLease();
    lease.append(history(1)).join();
    Entry large = new Entry.CheckpointSaved(new AppId(1), new Blob(new byte[1 << 19]), 1);
    IntStream.range(0, 40).forEach(n -> lease.append(List.of(large)).join());

    // Each of the two followers holds up to 10 between snapshots, and 3 that a snapshot covers.
    await()
        .untilAsserted(
            () -> {
              System.gc();
              assertThat(
                      receivedEntries.stream().filter(entry -> large.equals(entry.get())).count())
                  .isBetween(2L, 30L);
            });
  }

  @Test
  void anEntryThatCannotBeAppliedStopsTheJournal() throws Exception {
    Member alone = new Member("rm1", 1);
    assertThatThrownBy(leases.take().append(List.of(new Entry.NodeLost("unknown", 0)))::join)
        .hasMessageContaining("cannot be applied");
    assertThat(alone.failure.join()).hasMessageContaining("cannot be applied");
  }

  /** The sample holds one history as a snapshot and another as entries. Never rewrite it. */
  @Test
  void aJournalOfVersion1OpensWhole() throws Exception {
    copySample("version-1.journal", "rm1");
    new Member("rm1", 1);
    assertThat(leases.take().state().snapshot())
        .isEqualTo(stateAfter(Stream.concat(history(1).stream(), history(11).stream()).toList()));
  }

  /**
   * The sample is from a member that began alone, and whose group then grew to three. Never rewrite
   * it.
   */
  @Test
  void aJournalOfVersion1WithChangesToItsGroupOpensWhole() throws Exception {
    copySample("version-1-group.journal", "rm1");
    Member first = new Member("rm1", 3);
    await()
        .untilAsserted(
            () ->
                assertThat(first.status.obstacle())
                    .contains("no majority", "rm2 does not answer and rm3 does not answer"));
    assertThat(UnsafeRecovery.read(new DiskFolder(folder.resolve("rm1")), KEYS).contents().images())
        .isEqualTo(stateAfter(history(1)));
  }

  @Test
  void theHistoryHasEveryKindOfEntryAndImage() {
    assertThat(Stream.concat(history(1).stream(), MembershipTest.OPERATOR_ENTRIES.stream()))
        .<Class<?>>extracting(Object::getClass)
        .containsOnly(Entry.class.getPermittedSubclasses());
    assertThat(stateAfter(history(1)))
        .<Class<?>>extracting(Object::getClass)
        .containsOnly(Image.class.getPermittedSubclasses());
  }

  @Test
  void anotherMembersJournalIsRefused() throws Exception {
    copySample("version-1.journal", "rm2");
    assertThatThrownBy(() -> new Member("rm2", 1))
        .hasMessageContaining("is the journal of rm1, and this is rm2");
  }

  @ParameterizedTest(name = "a snapshot every {0} appends")
  @ValueSource(ints = {5, 10_000})
  void aLoneMemberGrowsIntoAGroupThatOutlivesIt(int interval) throws Exception {
    appendsPerSnapshot = interval;
    Member alone = new Member("rm1", 1);
    LeaderLease lease = leases.take();
    history(1).forEach(entry -> lease.append(List.of(entry)).join());
    alone.close();

    startThree();
    running.get("rm1").close();

    assertThat(currentLease().state().snapshot()).isEqualTo(stateAfter(history(1)));
  }

  @Test
  void anEndedLeaseAppendsNothingEvenWhenItsMemberIsElectedAgain() throws Exception {
    startThree();
    LeaderLease old = currentLease();
    Member first = active();
    first.journal.handOver(null).join();
    currentLease();
    await().until(() -> active().status.isInSync(first.name));
    active().journal.handOver(first.name).join();
    LeaderLease again = currentLease();

    assertThatThrownBy(old.append(history(1))::join).hasMessageContaining("is over");
    again.append(List.of()).join();
    assertThat(first.journal.inspect(ClusterState::apps).join()).isEmpty();
  }

  @Test
  void aNewLeaderFindsWhereALaggingLogEndsInAFewRoundTrips() throws Exception {
    startThree();
    LeaderLease lease = currentLease();
    Member leader = active();
    Member lagging =
        running.values().stream().filter(member -> member != leader).findFirst().orElseThrow();
    lagging.close();
    repeat(lease, 300);
    leader.close();
    rejectedAppends.set(0);

    new Member(lagging.name, 3);
    currentLease();

    assertThat(rejectedAppends).hasValueBetween(1, 30);
  }

  @Test
  void aStandbyThatLosesItsLastConfirmedWriteCatchesUpAllTheSame() throws Exception {
    startThree();
    LeaderLease lease = currentLease();
    Member standby =
        running.values().stream().filter(member -> member != active()).findFirst().orElseThrow();
    lease.append(history(1)).join();
    await().until(() -> !standby.journal.inspect(ClusterState::apps).join().isEmpty());
    standby.close();
    byte[] whole = Files.readAllBytes(file(standby.name));
    Files.write(file(standby.name), Arrays.copyOf(whole, whole.length - 100));

    Member back = new Member(standby.name, 3);

    await()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(back.journal.inspect(ClusterState::snapshot).join())
                    .isEqualTo(stateAfter(history(1))));
  }

  @Test
  void twoThatLoseTheirDisksDoNotBeginAnEmptyCluster() throws Exception {
    startThree();
    currentLease().append(history(1)).join();
    stopAll();
    Files.delete(file("rm2"));
    Files.delete(file("rm3"));

    List<Member> members =
        List.of(new Member("rm1", 3), new Member("rm2", 3), new Member("rm3", 3));

    await()
        .untilAsserted(
            () ->
                assertThat(members.get(0).status.obstacle())
                    .contains("no majority", "rm2 has yet to join and rm3 has yet to join"));
    await()
        .untilAsserted(
            () -> assertThat(members.get(1).status.obstacle()).contains("has no journal"));
    assertThat(leases).isEmpty();
  }
}
