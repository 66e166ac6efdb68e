package io.weft.engine.apps;

import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Webhook;
import io.weft.engine.decision.SecretFiller;
import io.weft.engine.proxy.PortClaims;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.tenants.SecretManager;
import io.weft.engine.volumes.VolumeClaims;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The checks of a spec against the rest of the cluster. A new app, an update, a rerun, a rollback
 * and a dry run all pass {@link #require}, so a new check belongs there. A check changes nothing.
 */
public final class AdmissionChecks {
  private final ClusterState state;
  private final Set<Integer> managerPorts;

  public AdmissionChecks(ClusterState state, Set<Integer> managerPorts) {
    this.managerPorts = managerPorts;
    this.state = state;
  }

  void require(Proposal proposal) {
    requireSecrets(proposal);
    new PortClaims(state)
        .requireFree(proposal.spec(), proposal.owner(), proposal.updated(), managerPorts);
    VolumeClaims.requireWithinLimit(state, proposal.owner(), proposal.spec());
    requireNoOtherBus(proposal);
    if (!proposal.caller().user().equals(proposal.owner()) && !proposal.isResubmitted()) {
      new PortClaims(state)
          .requireApartFromOwner(proposal.spec(), proposal.owner(), proposal.earlier());
    }
  }

  /** A bus's name is its owner's, so any other name would lead into the owner's other apps. */
  private static void requireNoOtherBus(Proposal proposal) {
    String bus = proposal.spec().bus();
    App earlier = proposal.earlier();
    if (bus != null
        && !proposal.isOwnersOwn()
        && (earlier == null || !bus.equals(earlier.spec().bus()))) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "'%s' runs as %s, who alone may put it on the bus '%s'; leave 'bus' out, or have them deploy it"
              .formatted(proposal.spec().name(), proposal.owner(), bus));
    }
  }

  private void requireSecrets(Proposal proposal) {
    String group = proposal.spec().group();
    Set<String> shared = SecretSharing.sharedBy(proposal, state);
    // A colleague gets the same refusal whether or not the owner has such a secret.
    Function<String, Optional<String>> values =
        name ->
            state
                .tenants()
                .secrets()
                .findFor(proposal.owner(), group, name)
                .filter(secret -> group == null || secret.id().shared() || shared.contains(name))
                .map(Entry.SecretSet::value);
    for (String name : proposal.spec().storedSecrets()) {
      if (values.apply(name).isEmpty()) {
        throw Refusal.invalid(
            group == null
                ? "%s has no stored secret '%s'; make it with 'weft secret set %2$s'"
                    .formatted(proposal.owner(), name)
                : "the group %s has no stored secret '%s', and %s has given the app none of that name; make it with 'weft secret set %2$s --group %1$s'"
                    .formatted(group, name, proposal.owner()));
      }
    }
    for (Webhook webhook : proposal.spec().webhooks()) {
      Optional.ofNullable(webhook.secret())
          .ifPresent(name -> SecretManager.requireUrl(name, values.apply(name).orElseThrow()));
    }
    for (Launch launch : proposal.spec().launches()) {
      SecretFiller.requirePassword(launch, values);
      if (SecretFiller.filled(launch, values).isEmpty()) {
        throw Refusal.invalid(
            "with its stored secrets, the command and environment of a container are over the limit of 120 KiB");
      }
    }
  }
}
