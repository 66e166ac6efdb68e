package io.weft.masters.service;

import io.weft.api.Canaries;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import java.util.List;

/**
 * What one pass of the {@link Reconciler} works towards. An app has one goal, or two while an
 * update waits for its promotion: the stable revision and the canaries, each with slots of its own.
 *
 * @param services those of the revision's services that should run, with their numbers of instances
 * @param acceptedVersion the last version that worked, or 0
 * @param waitsForRoom whether an instance may wait for room for ever, even if its version is new
 */
record Goal(
    Revision revision, List<ServiceSpec> services, int acceptedVersion, boolean waitsForRoom) {
  static Goal of(Revision revision, int acceptedVersion) {
    return new Goal(revision, revision.spec().services(), acceptedVersion, false);
  }

  /** Canaries that have been ready are not to blame if they lose their node on a full cluster. */
  static Goal of(Canaries canaries) {
    return new Goal(
        canaries.wanted(), canaries.services(), canaries.stable().version(), canaries.ready());
  }

  boolean isAccepted() {
    return revision.version() == acceptedVersion;
  }

  /**
   * Whether a service's version is newer than the accepted version. In a rollback, every service
   * counts as new. None does once the rollback is accepted, though a restarted service keeps a
   * higher version.
   */
  boolean isNew(ServiceSpec service) {
    return !isAccepted()
        && (revision.versionOf(service) > acceptedVersion || revision.version() < acceptedVersion);
  }

  /** The count that a service's instances are told. A canary is told that after its promotion. */
  int countOf(ServiceSpec service) {
    return service.perNode()
        ? 0
        : revision.spec().service(service.name()).orElseThrow().instances();
  }
}
