package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.EngineLimits;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Revocation;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.KnownTokenReport;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TokenRegistryTest {
  private EngineHarness cluster = new EngineHarness();

  @Test
  void aTokenIsRecordedOnceAndKeptUntilItExpires() {
    record(token("lasting", null));
    record(token("brief", 90_000L));
    assertThat(cluster.during(() -> record(token("lasting", null)))).isEmpty();
    cluster.restart();
    assertThat(ids()).containsExactly("lasting", "brief");

    cluster.elapse(91);
    assertThat(ids()).containsExactly("lasting");
    cluster.elapse(60);
    assertThat(cluster.state().tenants().tokens()).containsOnlyKeys("lasting");
  }

  @Test
  void aRevocationByIdShowsAndLearnsTheExpiry() {
    record(token("a", 90_000L));

    revoke("a");

    assertThat(list()).extracting(KnownTokenReport::revokedAtMillis).containsExactly(7L);
    assertThat(cluster.state().tenants().revocations().bySubject().values())
        .extracting(Revocation::expiresAtMillis)
        .containsExactly(90_000L);
  }

  @Test
  void belowItsFeatureLevelATokenIsListedButNotJournaled() {
    cluster =
        new EngineHarness(
            new SchedulerPlugins(EngineHarness.BY_PRIORITY),
            EngineLimits.DEFAULT,
            FeatureLevel.FIRST);
    record(token("early", null));
    cluster.elapse(1);
    assertThat(ids()).containsExactly("early");
    assertThat(cluster.state().tenants().tokens()).isEmpty();

    cluster.step(
        engine ->
            engine.withManagers(managers -> managers.raiseFeatureLevel(FeatureLevel.LATEST, 0)));
    cluster.elapse(1);
    cluster.restart();

    assertThat(ids()).containsExactly("early");
  }

  @Test
  void atTheLimitRevokedAndBriefTokensMakeRoomFirst() {
    record(token("oldest", null));
    cluster.withTenants(
        tenants ->
            IntStream.range(2, TokenRegistry.MAX_TOKENS)
                .forEach(n -> tenants.tokens().record(token("t" + n, 1_000_000L + n), 0)));
    record(token("revoked", null));
    revoke("revoked");

    record(token("newest", null));

    assertThat(ids())
        .hasSizeLessThan(TokenRegistry.MAX_TOKENS)
        .contains("oldest", "newest", "t5000")
        .doesNotContain("revoked", "t2");
  }

  private static TokenFacts token(String id, Long expiresAtMillis) {
    return new TokenFacts(id, EngineHarness.OWNER, 0, expiresAtMillis, null);
  }

  private void record(TokenFacts token) {
    cluster.withTenants(tenants -> tenants.tokens().record(token, cluster.nowMillis()));
  }

  private void revoke(String id) {
    cluster.withTenants(
        tenants -> tenants.revoke(ClusterDriver.ADMIN, new Revocation(id, null, 7, null)));
  }

  private List<KnownTokenReport> list() {
    return cluster.step(
        engine ->
            engine.withTenants(
                tenants -> tenants.tokens().list(user -> true, cluster.nowMillis())));
  }

  private List<String> ids() {
    return list().stream().map(KnownTokenReport::id).toList();
  }
}
