package io.weft.engine.tenants;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Effect;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Grant;
import io.weft.protocol.SecretId;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SecretReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;

/** An engine with one node, on which users act with specs written as YAML. */
abstract class TeamDriver {
  static final Caller ALICE = new Caller("alice", List.of("team", "ops"), Caller.Role.USER);
  static final Caller BOB = new Caller("bob", List.of("team", "dev"), Caller.Role.USER);
  static final Caller EVE = new Caller("eve", List.of(), Caller.Role.USER);

  EngineHarness cluster = new EngineHarness();

  @BeforeEach
  void joinANode() {
    cluster.join(EngineHarness.node("a", 64));
  }

  static AppSpec spec(String yaml) {
    return SpecFormat.read(
        Documents.parse("spec", yaml.getBytes(UTF_8)),
        "app",
        path -> new FileRef(path, "0".repeat(64), false));
  }

  /** The app 'shop', with further keys of the app and of its one service. */
  static AppSpec shop(String appKeys, String serviceKeys) {
    return spec(
        "{name: shop, services: {web: {command: [serve], %s}}, %s}"
            .formatted(serviceKeys, appKeys));
  }

  static String naming(String secret) {
    return "secrets: {PASSWORD: {secret: " + secret + "}}";
  }

  SubmitReport submit(Caller caller, AppSpec spec) {
    return cluster.step(
        engine ->
            engine.submit(
                new SubmitRequest(caller, spec, MasterSpec.of(spec), null), cluster.nowMillis()));
  }

  /** Submits services, and accepts the revision as their master would. */
  AppId rollOut(Caller caller, AppSpec spec) {
    return accept(submit(caller, spec));
  }

  AppId accept(SubmitReport change) {
    cluster.call(cluster.master(change.id()), new MasterCall.AcceptRevision(change.revision()));
    return change.id();
  }

  SubmitReport restart(AppId app, String service, String key) {
    return cluster.step(
        engine ->
            engine.withVersions(
                app,
                (changes, found) ->
                    changes.restart(ALICE, found, service, false, key, cluster.nowMillis())));
  }

  SubmitReport rollBack(Caller caller, AppId app) {
    return cluster.step(
        engine ->
            engine.withVersions(
                app,
                (changes, found) -> changes.rollBack(caller, found, null, cluster.nowMillis())));
  }

  SecretReport set(Caller caller, SecretId id, String value) {
    SecretReport report =
        cluster.step(
            engine ->
                engine.withTenants(
                    tenants -> tenants.secrets().set(caller, id, value, cluster.nowMillis())));
    cluster.tick(1);
    return report;
  }

  void delete(Caller caller, SecretId id) {
    cluster.withTenants(tenants -> tenants.secrets().delete(caller, id, cluster.nowMillis()));
  }

  /** Starts an instance, and returns what its node is told to run. */
  Launch nextLaunch(AppId app) {
    cluster.takeEffects();
    cluster.addInstance(app, cluster.liveTasks(app).size());
    return launchesOrdered().get(0);
  }

  List<Launch> launchesOrdered() {
    return cluster.takeEffects().stream()
        .filter(Effect.StartContainer.class::isInstance)
        .map(effect -> ((Effect.StartContainer) effect).grant().work())
        .filter(Grant.Command.class::isInstance)
        .map(work -> ((Grant.Command) work).launch())
        .toList();
  }
}
