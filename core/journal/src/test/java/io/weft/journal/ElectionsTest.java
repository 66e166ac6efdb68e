package io.weft.journal;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.storage.DiskFolder;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Loop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Journals on virtual time, whose messages travel as slowly as they do on a starved host. */
class ElectionsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private record Task(long atMillis, long number, Runnable work) {}

  private record Election(String member, LeaderLease lease) {}

  private final Queue<Task> tasks =
      new PriorityQueue<>(Comparator.comparingLong(Task::atMillis).thenComparingLong(Task::number));
  private final Map<String, Member> members = new TreeMap<>();
  private final List<Election> elections = new ArrayList<>();
  private long nowMillis;
  private long scheduled;
  private long oneWayMillis = 1;
  @TempDir Path folder;

  @AfterEach
  void closeFiles() {
    members.values().forEach(member -> runUntil(member.journal.close()::isDone));
  }

  @ParameterizedTest(name = "{0} members, {1} ms apart")
  @CsvSource({"3, 100", "3, 200", "3, 400", "5, 200", "5, 400"})
  void slowVotesElectALeaderWithinAFewTerms(int size, long millis) throws IOException {
    oneWayMillis = millis;
    start(size);

    assertThat(elections).hasSize(1);
    assertThat(last().lease().epoch()).isLessThanOrEqualTo(6);
  }

  @ParameterizedTest(name = "{0} ms apart")
  @ValueSource(longs = {1, 100, 200, 400})
  void theChosenSuccessorWinsTheNextEpochHoweverSlowItsVotesAre(long millis) throws IOException {
    start(3);
    oneWayMillis = millis;

    for (int round = 0; round < 3; round++) {
      Election before = last();
      String successor = members.keySet().stream().toList().get(nextAfter(before.member()));
      members.get(before.member()).journal.handOver(successor);
      runUntil(() -> last() != before && allAreInSync());

      assertThat(last().member()).isEqualTo(successor);
      assertThat(last().lease().epoch()).isEqualTo(before.lease().epoch() + 1);
    }
  }

  /** Nodes that have joined one engine ignore a second engine with the same epoch. */
  @Test
  void aHandOverThatFailsBeginsANewEpoch() throws IOException {
    start(3);
    Election before = last();
    Member successor = List.copyOf(members.values()).get(nextAfter(before.member()));
    successor.unreachable = true;

    members.get(before.member()).journal.handOver(successor.name);
    runUntil(() -> last() != before);

    assertThat(last().member()).isEqualTo(before.member());
    assertThat(last().lease().epoch()).isEqualTo(before.lease().epoch() + 1);
  }

  private void start(int size) throws IOException {
    for (int number = 1; number <= size; number++) {
      members.put("rm" + number, new Member("rm" + number, size));
    }
    runUntil(this::allAreInSync);
  }

  private boolean allAreInSync() {
    return !elections.isEmpty()
        && members.values().stream()
            .allMatch(
                member -> member.status.isActive(last().member()) && member.status.canTakeOver());
  }

  private int nextAfter(String member) {
    return (List.copyOf(members.keySet()).indexOf(member) + 1) % members.size();
  }

  private Election last() {
    return elections.get(elections.size() - 1);
  }

  private void runUntil(BooleanSupplier condition) {
    long deadlineMillis = nowMillis + 60 * TIMEOUT.toMillis();
    while (!condition.getAsBoolean()) {
      Task next = tasks.remove();
      nowMillis = next.atMillis();
      assertThat(nowMillis).as("the time that it takes").isLessThan(deadlineMillis);
      next.work().run();
    }
  }

  private final class Member implements Loop, PeerTransport, Journal.Listener {
    final String name;
    final Journal journal;
    Consumer<PeerMessage> inbox;
    QuorumStatus status = QuorumStatus.STARTING;
    boolean unreachable;

    Member(String name, int size) throws IOException {
      this.name = name;
      journal =
          new Journal(
              new JournalSettings(name, RunningJournals.KEYS, size, TIMEOUT, 10_000),
              new DiskFolder(Files.createDirectory(folder.resolve(name))),
              this,
              new Random(name.hashCode()));
      journal.start(this, this);
    }

    @Override
    public void execute(Runnable task) {
      after(0, task);
    }

    @Override
    public void after(long millis, Runnable task) {
      tasks.add(new Task(nowMillis + millis, scheduled++, task));
    }

    @Override
    public void offload(Runnable work) {
      after(0, work);
    }

    @Override
    public long uptimeMillis() {
      return nowMillis;
    }

    @Override
    public long wallMillis() {
      return nowMillis;
    }

    @Override
    public void send(String to, PeerMessage message) {
      Member peer = members.get(to);
      if (peer != this && !peer.unreachable) {
        after(oneWayMillis, () -> peer.inbox.accept(message));
      }
    }

    @Override
    public void sendToAll(PeerMessage message) {
      members.keySet().forEach(to -> send(to, message));
    }

    @Override
    public void listen(Consumer<PeerMessage> listener) {
      inbox = listener;
    }

    @Override
    public boolean refusesConnections(MemberInfo peer) {
      return false;
    }

    @Override
    public MemberInfo memberInfo() {
      return new MemberInfo(
          name, false, "", "", 1, "", 0, List.of(), Map.of(), 0, DaemonVersion.CURRENT, "", null);
    }

    @Override
    public void elected(LeaderLease granted) {
      elections.add(new Election(name, granted));
    }

    @Override
    public void changed(QuorumStatus now) {
      status = now;
    }

    @Override
    public void failed(Throwable cause) {
      throw new AssertionError(name + " has failed", cause);
    }
  }
}
