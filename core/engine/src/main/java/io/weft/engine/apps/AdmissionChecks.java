package io.weft.engine.apps;

import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.engine.decision.SecretFiller;
import io.weft.engine.proxy.PortClaims;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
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
  }

  private void requireSecrets(Proposal proposal) {
    String group = proposal.spec().group();
    Function<String, Optional<String>> values =
        name ->
            state
                .tenants()
                .secrets()
                .findFor(proposal.owner(), group, name)
                .map(Entry.SecretSet::value);
    for (String name : proposal.spec().storedSecrets()) {
      if (values.apply(name).isEmpty()) {
        throw Refusal.invalid(
            group == null
                ? "%s has no stored secret '%s'; make it with 'weft secret set %2$s'"
                    .formatted(proposal.owner(), name)
                : "the group %s has no stored secret '%s'; make it with 'weft secret set %2$s --group %1$s'"
                    .formatted(group, name));
      }
    }
    for (Launch launch : proposal.spec().launches()) {
      if (SecretFiller.filled(launch, values).isEmpty()) {
        throw Refusal.invalid(
            "with its stored secrets, the command and environment of a container are over the limit of 120 KiB");
      }
    }
  }
}
