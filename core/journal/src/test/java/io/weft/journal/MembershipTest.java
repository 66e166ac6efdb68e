package io.weft.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Schedule;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Incident;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.ScheduleProgress;
import io.weft.engine.state.StableAddress;
import io.weft.engine.state.StoredSchedule;
import io.weft.engine.state.Volume;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.SecretId;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.alerts.Alert;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Grows and shrinks a group of running journals. */
class MembershipTest extends RunningJournals {
  private static final TokenFacts TOKEN =
      new TokenFacts(
          "kept",
          new Caller("ann", List.of("data"), Caller.Role.USER),
          1,
          2L,
          new TokenFacts.Maker("m", "root", 0));

  private static final Volume VOLUME =
      new Volume(
          new VolumeInfo("kept", "user", "shop", "db", 0, "data", "team"),
          "a",
          true,
          new ContainerId(1, 1),
          false);
  private static final StableAddress ADDRESS =
      new StableAddress(new StableAddress.Key("user", "shop", "db"), "team", Map.of("pg", 30_000));
  private static final StableAddress.Key UNUSED = new StableAddress.Key("user", "shop", "gone");
  static final List<Entry> OPERATOR_ENTRIES =
      List.of(
          new Entry.TokenRecorded(TOKEN),
          new Entry.TokensDropped(List.of("other")),
          new Entry.SecretSet(SecretId.ofGroup("team", "kept"), "hush", "user", 1),
          new Entry.SecretSet(SecretId.ofUser("user", "gone"), "hush", "user", 1),
          new Entry.SecretDeleted(SecretId.ofUser("user", "gone")),
          new Entry.AppSubmitted(
              new AppId(1),
              "user",
              List.of(),
              "root.default",
              0,
              AppSpec.ofServices(
                  "agent",
                  List.of(
                      ServiceSpec.of("agent", 0, TaskSpec.DEFAULT_SIZE, Launch.of("true"))
                          .withPerNode(true))),
              MasterSpec.SERVICE,
              null,
              1,
              null,
              null),
          new Entry.SlotsAssigned(new AppId(1), Map.of("agent", Map.of(2, "a"))),
          new Entry.AppExtended(new AppId(1), Duration.ofHours(1), List.of("key")),
          new Entry.StdinOffered(new AppId(1), 1),
          new Entry.VolumeChanged(VOLUME),
          new Entry.VolumeChanged(
              new Volume(
                  new VolumeInfo("gone", "user", "shop", "db", 1, "data", null),
                  "a",
                  true,
                  null,
                  true)),
          new Entry.VolumeForgotten("gone"),
          new Entry.ScheduleSet(schedule("kept")),
          new Entry.ScheduleAdvanced(schedule("kept").key(), ScheduleProgress.since(2)),
          new Entry.ScheduleSet(schedule("gone")),
          new Entry.ScheduleDeleted(schedule("gone").key()),
          new Entry.AlertQueued(delivery("kept")),
          new Entry.AlertQueued(delivery("gone")),
          new Entry.AlertRemoved("gone"),
          new Entry.IncidentChanged(new Incident(lost("a"), "a was lost", true)),
          new Entry.IncidentChanged(new Incident(lost("b"), "b was lost", false)),
          new Entry.IncidentClosed(lost("b")),
          new Entry.AddressAssigned(ADDRESS),
          new Entry.AddressAssigned(new StableAddress(UNUSED, null, Map.of())),
          new Entry.AddressReleased(UNUSED),
          new Entry.MemberRemoved("rm9/0"));

  @Test
  void tokensSecretsVolumesAddressesAndRemovalsOutlastARestart() throws Exception {
    Member alone = new Member("rm1", 1);
    currentLease().append(OPERATOR_ENTRIES).join();
    alone.close();

    new Member("rm1", 1);

    ClusterState state = currentLease().state();
    assertThat(state.tenants().tokens().values()).containsExactly(TOKEN);
    assertThat(state.tenants().secrets().all())
        .extracting(secret -> secret.id().name())
        .containsExactly("kept");
    assertThat(state.tenants().schedules().all())
        .containsExactly(schedule("kept").withProgress(ScheduleProgress.since(2)));
    assertThat(state.volumes().on("a")).containsExactly(VOLUME);
    assertThat(state.addresses().all()).containsExactly(ADDRESS);
    assertThat(state.app(new AppId(1)).slots().of("agent")).isEqualTo(Map.of(2, "a"));
    assertThat(state.removedMembers()).containsExactly("rm9/0");
  }

  @Test
  void twoNewMembersJoinWithoutARestartAndARemovedLeaderStaysOutUntilItsJournalIsGone()
      throws Exception {
    startThree();
    List<Member> added = List.of(new Member("rm4", 5), new Member("rm5", 5));
    awaitVoters(5);
    assertThat(added).allMatch(member -> member.status.groupSize() == 5);

    currentLease();
    Member first = active();
    remove(first.name);
    await().until(() -> first.status.removed());
    first.close();
    awaitVoters(4);
    assertThat(running.values())
        .allMatch(member -> member.status.commonFeatureLevel() == FeatureLevel.LATEST);

    Member restarted = new Member(first.name, 5);
    await().until(() -> restarted.status.removed());
    assertThat(restarted.status.obstacle())
        .contains(first.name + " was removed", "To bring it back");
    restarted.close();

    Files.delete(file(first.name));
    new Member(first.name, 5);
    awaitVoters(5);
  }

  @Test
  void aRemovalThatWouldStopTheClusterIsRefusedAndAMemberThatIsDownCanGo() throws Exception {
    startThree();
    currentLease();
    Member leader = active();
    List<Member> standbys = running.values().stream().filter(member -> member != leader).toList();
    String down = standbys.get(0).name;
    standbys.get(0).close();
    await().until(() -> !leader.status.isReachable(down));

    assertThatThrownBy(() -> remove(standbys.get(1).name))
        .hasMessageContainingAll("no majority", down);
    assertThatThrownBy(() -> remove("rm9"))
        .hasMessageContaining("there is no ResourceManager 'rm9'");
    remove(down);
    awaitVoters(2);
    assertThat(leader.journal.planRemoval(down).join().ids()).isEmpty();
    assertThat(leader.status.obstacle()).contains("two voters");

    remove(standbys.get(1).name);
    await().until(() -> standbys.get(1).status.removed());
    assertThatThrownBy(() -> remove(leader.name)).hasMessageContaining("is the last voter");
  }

  @Test
  void anEmptyMemberDoesNotBeginAGroupWithTheNewcomersOfAnother() throws Exception {
    new Member("rm4", 5);
    new Member("rm5", 5);
    Member emptied = new Member("rm3", 3);

    await().until(() -> emptied.status.members().size() == 3);

    await().during(Duration.ofMillis(500)).until(() -> !emptied.status.hasQuorum());
  }

  private void remove(String name) {
    Member leader = active();
    List<String> ids = leader.journal.planRemoval(name).join().ids();
    leader.lease.append(ids.stream().<Entry>map(Entry.MemberRemoved::new).toList()).join();
  }

  private void awaitVoters(int count) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                running.values().stream()
                    .allMatch(
                        member ->
                            member.status.isInSync(member.name)
                                && member.status.voterCount() == count
                                && member.status.members().size() == count));
  }

  private static StoredSchedule schedule(String name) {
    AppSpec job =
        AppSpec.ofTasks(
            name, List.of(TaskSpec.of("t", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true"))));
    return new StoredSchedule(
        TOKEN, job.withSchedule(Schedule.of("@daily")), ScheduleProgress.since(1));
  }

  private static Delivery delivery(String id) {
    Alert.AppRef app = new Alert.AppRef(new AppId(1), "agent", "user");
    Alert alert = new Alert(id, AlertEvent.FAILED, null, 1, "weft", app, List.of(), "agent failed");
    return new Delivery(alert, "http://hook", 1, List.of(List.of("ssd")));
  }

  private static Incident.Key lost(String node) {
    return new Incident.Key(AlertEvent.NODE_LOST, Incident.Scope.NODE, null, node);
  }
}
