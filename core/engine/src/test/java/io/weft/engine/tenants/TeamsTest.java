package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import io.weft.protocol.Caller;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.SecretId;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the members of a group may do with its apps, and what stays the owner's. */
class TeamsTest extends TeamDriver {
  private static final String TEAM = "group: team";

  @Test
  void onlyAMemberOrAnAdministratorMayNameAGroup() {
    for (AppSpec spec :
        List.of(shop(TEAM, ""), spec("{group: team, tasks: {a: {command: [a]}}}"))) {
      assertThatThrownBy(() -> submit(EVE, spec))
          .hasMessageContaining("eve is not in the group 'team'");
    }
    AppId app = rollOut(ALICE, shop(TEAM, ""));

    Caller root = new Caller("root", List.of(), Caller.Role.ADMIN);
    assertThat(submit(root, shop(TEAM, "env: {V: 2}")).id()).isEqualTo(app);
    assertThat(submit(EVE, shop("", "")).id()).isNotEqualTo(app);
  }

  @Test
  void aColleagueUpdatesTheAppAndNobodyDropsItsGroupByLeavingItOut() {
    AppId app = rollOut(ALICE, shop(TEAM, ""));

    SubmitReport update = submit(BOB, shop("", "env: {V: 2}"));

    assertThat(accept(update)).isEqualTo(app);
    assertThat(update.changes()).containsExactly("services.web.env.V: added, as 2");
    EventReport event = cluster.state().events().newestFirst().findFirst().orElseThrow();
    assertThat(event.kind() + " by " + event.user()).isEqualTo("updated by bob");
    rollOut(ALICE, shop("", "env: {V: 3}"));
    assertThat(holderOf(app)).isEqualTo("alice, team");
  }

  @Test
  void aColleaguesCheckoutUpdatesItUnderItsDefaultNameButOtherWorkDoesNot() {
    AppId app = rollOut(ALICE, shop(TEAM, "").withNamedAfter("/alice/shop.yaml"));

    assertThat(rollOut(BOB, shop("", "env: {V: 2}").withNamedAfter("/bob/shop.yaml")))
        .isEqualTo(app);
    AppSpec other =
        spec("{name: shop, services: {web: {command: [blog]}}}").withNamedAfter("/blog/shop.yaml");
    assertThatThrownBy(() -> submit(BOB, other)).hasMessageContaining("your group's app-1");
    cluster.kill("shop");
    assertThat(holderOf(submit(BOB, other).id())).isEqualTo("bob, null");
  }

  @Test
  void onlyTheOwnerChangesTheGroupAndNoRevertOrRollbackDoes() {
    AppId app = rollOut(ALICE, shop("", ""));
    SubmitReport shared = submit(ALICE, shop(TEAM, "env: {V: 2}"));
    cluster.call(cluster.master(app), new MasterCall.RejectVersion(shared.version(), "it threw"));
    assertThat(holderOf(app)).isEqualTo("alice, team");
    rollOut(BOB, shop("", "env: {V: 3}"));
    accept(rollBack(BOB, app));
    assertThat(holderOf(app)).isEqualTo("alice, team");

    for (String group : List.of("group: dev", "group: none")) {
      assertThatThrownBy(() -> submit(BOB, shop(group, "")))
          .hasMessageContaining("only its owner alice may change");
    }
    assertThat(submit(ALICE, shop("group: none", "")).changes())
        .containsExactly("group: dropped, was team");
    rollBack(ALICE, app);
    assertThat(holderOf(app)).isEqualTo("alice, null");
  }

  @Test
  void anOwnerWhoHasLeftTheGroupCannotDeployWithItsSecrets() {
    rollOut(ALICE, shop(TEAM, ""));
    Caller former = new Caller("alice", List.of(), Caller.Role.USER);

    assertThatThrownBy(() -> submit(former, shop("", "env: {V: 2}")))
        .hasMessageContaining("alice is not in the group 'team'");
  }

  @Test
  void aKilledAppComesBackWithItsOwnerSecretsAndBusButNoOtherBus() {
    set(ALICE, SecretId.ofUser("alice", "db"), "hers");
    rollOut(ALICE, shop("group: team, bus: orders", naming("db")));
    cluster.kill("shop");

    assertThatThrownBy(() -> submit(BOB, shop("bus: payroll", "")))
        .hasMessageContaining("who alone may put it on the bus 'payroll'");
    AppSpec again = shop("bus: orders", naming("db"));
    AppId app = cluster.deploy(BOB, again, "key").id();

    assertThat(cluster.deploy(BOB, again, "key").id()).isEqualTo(app);
    assertThat(holderOf(app)).isEqualTo("alice, team");
    assertThat(cluster.state().app(app).busId()).isEqualTo("alice/orders");
    assertThat(nextLaunch(app).env()).containsValue("hers");
  }

  @Test
  void theVolumesOfADeletedAppStillSayWhoseItIs() {
    AppId first = rollOut(ALICE, shop(TEAM, "volumes: [data]"));
    cluster.addInstance(first, 0);
    cluster.send(
        "a",
        new NodeEvent.HasVolumes(
            cluster
                .state()
                .volumes()
                .all()
                .map(volume -> new FoundVolume(volume.info(), 0))
                .toList()));
    cluster.kill("shop");
    cluster
        .state()
        .app(first)
        .containers()
        .live()
        .forEach(container -> cluster.exit(container.id(), 0));
    cluster.step(
        engine ->
            engine.withStorage(storage -> storage.delete(BOB, cluster.state().app(first), 0)));

    assertThat(holderOf(submit(EVE, shop("", "volumes: [data]")).id())).isEqualTo("eve, null");
    assertThat(holderOf(submit(BOB, shop("", "volumes: [data]")).id())).isEqualTo("alice, team");
  }

  @Test
  void aColleagueClaimsNoPathOnTheHostNameOfTheOwnersOtherApp() {
    String path = "expose: {port: 8080, host: alice.example, path: /%s}";
    rollOut(
        ALICE,
        spec(
            "{name: blog, services: {web: {command: [blog], %s}}}"
                .formatted(path.formatted("blog"))));
    AppId app = rollOut(ALICE, shop(TEAM, path.formatted("shop")));

    assertThat(rollOut(BOB, shop("", "env: {V: 2}, " + path.formatted("shop")))).isEqualTo(app);
    assertThatThrownBy(() -> submit(BOB, shop("", path.formatted("blog/login"))))
        .hasMessageContaining("alice.example belongs to blog");
  }

  @Test
  void anOlderAppOfTheGroupGivesNoWayIntoTheOwnersPrivateOne() {
    rollOut(ALICE, shop(TEAM, ""));
    cluster.kill("shop");
    rollOut(ALICE, shop("group: none", ""));
    cluster.kill("shop");

    assertThat(holderOf(submit(BOB, shop(TEAM, "")).id())).isEqualTo("bob, team");
  }

  @Test
  void aNameThatTwoGroupsHaveIsNeverGuessed() {
    rollOut(ALICE, shop(TEAM, ""));
    AppId theirs =
        rollOut(new Caller("carol", List.of("dev"), Caller.Role.USER), shop("group: dev", ""));

    assertThatThrownBy(() -> submit(BOB, shop("", "")))
        .hasMessageContaining("team and dev each have");
    assertThat(submit(BOB, shop("group: dev", "")).id()).isEqualTo(theirs);
  }

  @Test
  void anOwnAppCannotBecomeTheGroupsSecondOfItsName() {
    AppId own = rollOut(BOB, shop("", ""));
    rollOut(ALICE, shop(TEAM, ""));

    assertThat(submit(BOB, shop("", "env: {V: 2}")).id()).isEqualTo(own);
    assertThatThrownBy(() -> submit(BOB, shop(TEAM, "")))
        .hasMessageContaining("already has a live app 'shop'");
  }

  @Test
  void aColleagueNamesOnlyThoseOfTheOwnersSecretsThatTheAppHas() {
    set(ALICE, SecretId.ofUser("alice", "db"), "shared");
    set(ALICE, SecretId.ofUser("alice", "bank"), "private");
    AppId app = rollOut(ALICE, shop(TEAM, naming("db")));

    assertThatThrownBy(() -> submit(BOB, shop("", naming("bank"))))
        .hasMessageContaining("alice has given the app none of that name");
    assertThatThrownBy(() -> submit(BOB, shop("", "expose: {port: 8443, tls: bank}")))
        .hasMessageContaining("no stored secret 'bank'");
    rollOut(BOB, shop("", "env: {V: 2}, " + naming("db")));

    assertThat(nextLaunch(app).secretValues()).containsValue("shared");
  }

  @Test
  void deletingAGroupsSecretNeverUncoversTheOwnersOfThatName() {
    SecretId decoy = SecretId.ofGroup("team", "bank");
    set(ALICE, SecretId.ofUser("alice", "bank"), "private");
    set(BOB, decoy, "decoy");
    AppId job =
        submit(
                ALICE,
                spec(
                    "{name: job, group: team, tasks: {a: {command: [env], %s}}}"
                        .formatted(naming("bank"))))
            .id();
    cluster.kill("job");
    AppId app = rollOut(ALICE, shop(TEAM, ""));
    rollOut(BOB, shop("", naming("bank")));
    rollOut(BOB, shop("", ""));
    delete(BOB, decoy);

    for (Caller caller : List.of(BOB, ALICE)) {
      assertThatThrownBy(() -> rollBack(caller, app))
          .hasMessageContaining("no stored secret 'bank'");
    }
    assertThatThrownBy(() -> cluster.step(engine -> engine.rerun(BOB, job, false, null, 0)))
        .hasMessageContaining("no stored secret 'bank'");
    cluster.kill("shop");
    assertThatThrownBy(() -> submit(BOB, shop("", naming("bank"))))
        .hasMessageContaining("no stored secret 'bank'");
  }

  @Test
  void aColleaguesRerunIsTheOwnersWithItsSecrets() {
    set(ALICE, SecretId.ofUser("alice", "db"), "hers");
    AppId job =
        submit(
                ALICE,
                spec(
                    "{name: job, group: team, tasks: {a: {command: [env], %s}}}"
                        .formatted(naming("db"))))
            .id();
    cluster.kill("job");

    AppId rerun = cluster.step(engine -> engine.rerun(BOB, job, false, null, 0)).id();

    assertThat(holderOf(rerun)).isEqualTo("alice, team");
    assertThat(cluster.state().tenants().secrets().valueFor(cluster.state().app(rerun), "db"))
        .contains("hers");
  }

  @Test
  void aColleagueWorksInTheAppsQueueButEntersNoOtherThroughTheOwner() {
    cluster = new EngineHarness(new OnlyForAlice(), EngineLimits.DEFAULT);
    joinANode();
    submit(ALICE, spec("{queue: vip, tasks: {a: {command: [a]}}}"));
    AppId app = rollOut(ALICE, shop("group: team, queue: hers", ""));

    rollOut(BOB, shop("queue: hers", "env: {V: 2}"));
    assertThatThrownBy(() -> cluster.step(engine -> engine.move(BOB, app, "vip", 0)))
        .hasMessage("bob may not use root.vip");
    cluster.kill("shop");
    assertThatThrownBy(() -> submit(BOB, shop("queue: vip", "")))
        .hasMessage("bob may not use root.vip");
    assertThat(cluster.state().app(submit(BOB, shop("queue: hers", "")).id()).queue())
        .isEqualTo("root.hers");
  }

  private String holderOf(AppId id) {
    App app = cluster.state().app(id);
    return app.user() + ", " + app.group();
  }

  private static final class OnlyForAlice implements SchedulingPolicy {
    @Override
    public String place(Submission submission) {
      return submission
          .requestedQueue()
          .map(queue -> queue.startsWith("root.") ? queue : "root." + queue)
          .orElseThrow();
    }

    @Override
    public void admit(Submission submission, String queue) {
      if (!submission.user().equals("alice")) {
        throw new Refusal(Refusal.Kind.FORBIDDEN, submission.user() + " may not use " + queue);
      }
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of();
    }
  }
}
