package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.api.Revision;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which of its owner's own secrets a group's app may have. The owner shares a secret by
 * submitting a spec that gets it. The name alone is not enough: a colleague could name a secret of
 * the group's, and later delete that to uncover the owner's.
 */
final class SecretSharing {
  private SecretSharing() {}

  /** The names that are shared once the proposal is in force. */
  static Set<String> sharedBy(Proposal proposal, ClusterState state) {
    Set<String> shared = new TreeSet<>();
    String group = proposal.spec().group();
    App earlier = proposal.earlier();
    if (group != null && earlier != null) {
      shared.addAll(earlier.sharedSecrets());
    }
    if (group != null && proposal.isOwnersOwn()) {
      // A revert must still work, and the group can reach those instances in any case.
      Stream<AppSpec> fallback =
          Stream.ofNullable(proposal.updated())
              .filter(app -> app.group() == null)
              .flatMap(app -> Stream.ofNullable(app.revisions().accepted()))
              .map(Revision::spec);
      Stream.concat(Stream.of(proposal.spec()), fallback)
          .flatMap(spec -> spec.storedSecrets().stream())
          .flatMap(
              name -> state.tenants().secrets().findFor(proposal.owner(), group, name).stream())
          .filter(secret -> !secret.id().shared())
          .forEach(secret -> shared.add(secret.id().name()));
    }
    return shared;
  }

  /**
   * Call this once the app has its new spec. A share ends when no kept revision names the secret.
   */
  static void record(Ledger ledger, App app, Set<String> shared) {
    Set<String> named =
        app.revisions()
            .kept()
            .flatMap(revision -> revision.spec().storedSecrets().stream())
            .collect(Collectors.toSet());
    List<String> names = shared.stream().filter(named::contains).toList();
    if (!names.equals(app.sharedSecrets())) {
      ledger.record(new Entry.SecretsShared(app.id(), names));
    }
  }
}
