package io.weft.engine.tenants;

import static io.weft.api.Sizes.KIB;
import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What users hold on the ResourceManagers' disks, their quotas, and deleting. */
class StorageQuotaTest {
  private static final Caller OTHER = new Caller("other", List.of(), Caller.Role.USER);
  private static final DiskCapacity FIXED_100_KIB = new DiskCapacity(Sizes.GIB, 0, 0, 100 * KIB);
  private static final String JAR = "a".repeat(64);

  private final EngineHarness cluster = new EngineHarness();
  private int asks;

  @BeforeEach
  void join() {
    cluster.join(node("a", 8));
  }

  @Test
  void uploadsOutputsAndLogsCountInWholeBlocksAndOnceEach() {
    upload(JAR, 10 * KIB);
    AppId app = submitWithJar();
    leave(app, 0, 0, "same", 1);
    leave(app, 1, 0, "same", 1);
    collect(app, "log", 8 * KIB);

    StorageReport held = report();
    assertThat(List.of(held.uploadBytes(), held.outputBytes(), held.logBytes(), held.bytes()))
        .containsExactly(12 * KIB, 4 * KIB, 8 * KIB, 24 * KIB);
    assertThat(held.largestApps()).extracting(StorageReport.OfApp::bytes).containsExactly(24 * KIB);

    // The upload's own hour is over, and the app still holds it.
    cluster.pause(3700);
    cluster.restart();
    assertThat(report()).isEqualTo(held);
    List<StorageReport> theirs =
        withStorage(storage -> storage.report("other", "other"::equals, FIXED_100_KIB));
    assertThat(theirs).extracting(StorageReport::user).containsExactly("other");
  }

  @Test
  void byDefaultAUserMayHoldHalfOfWhatOthersLeave() {
    upload("out", 40 * KIB);
    DiskCapacity room = new DiskCapacity(60 * KIB, 0, 0, null);

    requireRoom("owner", "new", 8 * KIB, room);
    assertRefused(
        () -> requireRoom("owner", "new", 12 * KIB, room),
        Refusal.Kind.TOO_LARGE,
        "quota of 50 KiB ('users.maxStorage'");
    requireRoom("other", "new", 28 * KIB, room);
    // The repeat of an upload whose answer was lost.
    requireRoom("owner", "out", 40 * KIB, room);
  }

  @Test
  void aFileThatFitsOnlyIfOthersFailWaitsForThem() {
    DiskCapacity arriving = new DiskCapacity(Sizes.GIB, 60 * KIB, 60 * KIB, 100 * KIB);

    requireRoom("owner", "new", 40 * KIB, arriving);
    assertRefused(
        () -> requireRoom("owner", "new", 60 * KIB, arriving), Refusal.Kind.THROTTLED, "arriving");
    assertRefused(
        () ->
            cluster.withTenants(tenants -> tenants.requireUploadQuota(20 * Sizes.GIB, OWNER, 1, 0)),
        Refusal.Kind.THROTTLED,
        "users.uploadPerHour");
  }

  @Test
  void aReusedUploadGoesOnCountingAgainstTheAllowance() {
    upload(JAR, 15 * Sizes.GIB);
    cluster.pause(2400);
    cluster.withTenants(tenants -> tenants.renew(OWNER, JAR, cluster.nowMillis()));
    cluster.restart();

    assertThatThrownBy(() -> upload("b", 10 * Sizes.GIB)).hasMessageEndingWith("try again in 20m");

    cluster.pause(1300);
    upload("b", 10 * Sizes.GIB);
    assertThat(inUse()).containsExactly(JAR, "b");
  }

  @Test
  void onlyATasksLatestCheckpointIsKept() {
    AppId app = cluster.submit("job");
    leave(app, 0, 1, "first", KIB);
    leave(app, 1, 1, "of another", KIB);
    leave(app, 0, 1, "second", KIB);

    assertThat(inUse()).containsExactly("of another", "second");
    cluster.restart();
    assertThat(inUse()).containsExactly("of another", "second");
  }

  @Test
  void anOutputIsKeptFromItsUploadAndGoesIfNoExitNamesIt() {
    ContainerId task = grant(cluster.submit("job"), 0);
    store(task, "out", KIB);
    assertThat(inUse()).containsExactly("out");

    cluster.exit(task, 1);

    assertThat(inUse()).isEmpty();
  }

  @Test
  void aBlobWithoutASizeCountsOnceItIsMeasured() {
    end(grant(cluster.submit("job"), 0), 0, "old");
    assertThat(cluster.state().blobs().unmeasured()).containsExactly("old");

    withStorage(storage -> storage.measured(Map.of("old", 8 * KIB, "unused", KIB)));

    assertThat(report().outputBytes()).isEqualTo(8 * KIB);
    assertThat(inUse()).containsExactly("old");
  }

  @Test
  void newLogsPushOutTheirOwnUsersOldestWithinHalfOfTheQuota() {
    AppId theirs =
        cluster.submit(
            new SubmitRequest(OTHER, EngineHarness.spec("job", 0), MasterSpec.BATCH, null));
    AppId app = cluster.submit("job");
    collect(theirs, "theirs", 20 * KIB);
    collect(app, "old", 20 * KIB);
    collect(app, "young", 20 * KIB);

    assertThat(admitLogs(app, 20 * KIB))
        .isEqualTo(new StorageQuota.Admission("owner", List.of("old"), null));
    assertThat(admitLogs(app, 60 * KIB).refusal()).hasMessageContaining("room for 50 KiB of logs");
    assertThat(inUse()).containsExactly("theirs", "young");
    assertThat(cluster.state().app(app).logs().removal().reason()).contains("users.maxStorage");
  }

  @Test
  void deletingFreesAllThatOnlyThisAppHeld() {
    upload(JAR, 15 * Sizes.GIB);
    AppId app = submitWithJar();
    leave(app, 0, 0, "own", KIB);
    leave(app, 1, 0, "shared", KIB);
    leave(cluster.submit("second"), 0, 0, "shared", KIB);
    collect(app, "log", KIB);
    assertRefused(() -> delete(app), Refusal.Kind.CONFLICT, "has not ended");
    settle(app);

    delete(app);

    assertThat(cluster.state().findApp(app)).isEmpty();
    assertThat(inUse()).containsExactly("shared");
    assertThat(report().bytes()).isEqualTo(4 * KIB);
    assertRefused(() -> upload("b", 10 * Sizes.GIB), Refusal.Kind.THROTTLED, "an hour");
  }

  @Test
  void deletingSparesWhatARerunOrALaterSubmitNeeds() {
    upload(JAR, KIB);
    AppId app = submitWithJar();
    settle(app);
    AppId rerun = cluster.step(it -> it.rerun(OWNER, app, true, null, cluster.nowMillis())).id();
    settle(rerun);
    assertRefused(() -> delete(app), Refusal.Kind.CONFLICT, "delete " + rerun + " first");
    cluster.pause(1);
    cluster.withTenants(tenants -> tenants.renew(OWNER, JAR, cluster.nowMillis()));

    delete(rerun);
    delete(app);

    assertThat(inUse()).containsExactly(JAR);
  }

  private AppId submitWithJar() {
    Launch launch = Launch.of("true").withFiles(List.of(new FileRef("jar", JAR, false)));
    AppSpec spec = AppSpec.ofTasks("job", List.of(TaskSpec.of("t", 2, gib(1), launch)));
    return cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
  }

  private ContainerId grant(AppId app, int index) {
    Ask ask = Ask.of("ask" + ++asks, 1, gib(1), Launch.of("true"));
    cluster.call(
        cluster.master(app), new MasterCall.AddAsk(ask.withFirstTask(new Task("t", index, 2, 1))));
    return cluster.liveTasks(app).get(0).id();
  }

  /** With the code 0 it is the task's output, and otherwise its checkpoint. */
  private void leave(AppId app, int index, int code, String sha256, long bytes) {
    ContainerId task = grant(app, index);
    store(task, sha256, bytes);
    end(task, code, sha256);
  }

  private void store(ContainerId task, String sha256, long bytes) {
    withStorage(storage -> storage.outputStored(task, sha256, bytes));
  }

  private void end(ContainerId task, int code, String saved) {
    cluster.send(
        "a",
        new NodeEvent.Ended(task, new Exit(ExitCause.EXITED, code, "", Usage.NONE, saved, false)));
  }

  private void settle(AppId app) {
    cluster.kill(app.toString());
    cluster.state().app(app).containers().live().forEach(each -> cluster.exit(each.id(), 137));
  }

  private void collect(AppId app, String sha256, long bytes) {
    cluster.tick(1);
    ContainerId id = new ContainerId(1, 1);
    AppLogs.Bundle bundle = new AppLogs.Bundle(sha256, bytes, "a", id, id, cluster.nowMillis());
    cluster.step(engine -> engine.withLogs(logs -> logs.collected(app, bundle)));
  }

  private StorageQuota.Admission admitLogs(AppId app, long bytes) {
    return withStorage(
        storage ->
            storage.admitLogs(app, "new", bytes, user -> FIXED_100_KIB, cluster.nowMillis()));
  }

  private void upload(String sha256, long bytes) {
    cluster.withTenants(tenants -> tenants.uploaded(OWNER, sha256, bytes, cluster.nowMillis()));
  }

  private void requireRoom(String user, String sha256, long bytes, DiskCapacity room) {
    Caller caller = new Caller(user, List.of(), Caller.Role.USER);
    withStorage(
        storage -> storage.admitUpload(caller, sha256, bytes, any -> room, cluster.nowMillis()));
  }

  private void delete(AppId app) {
    withStorage(storage -> storage.delete(OWNER, cluster.state().app(app), cluster.nowMillis()));
  }

  private StorageReport report() {
    return withStorage(storage -> storage.report("owner", "owner"::equals, FIXED_100_KIB)).get(0);
  }

  private Set<String> inUse() {
    return cluster.state().blobs().inUse();
  }

  private <R> R withStorage(Function<StorageQuota, R> call) {
    return cluster.step(engine -> engine.withStorage(call));
  }

  private static void assertRefused(ThrowingCallable call, Refusal.Kind kind, String words) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.kind()).isEqualTo(kind))
        .hasMessageContaining(words);
  }
}
