package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.protocol.Caller;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.report.VolumeReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.function.Predicate;

/** Lists and deletes the volumes that a caller may manage. */
public final class VolumeService {
  private final ReplicatedState state;

  VolumeService(ReplicatedState state) {
    this.state = state;
  }

  public Future<List<VolumeReport>> list(Caller caller) {
    return state.decide(
        (engine, now) -> engine.withVolumes(volumes -> volumes.list(managedBy(caller))));
  }

  /**
   * Deletes the volume with this name or id, and returns it as it was.
   *
   * @param force whether an instance may then start on an empty volume
   */
  public Future<VolumeReport> delete(Caller caller, String name, boolean force) {
    return state.decide(
        (engine, now) ->
            engine.withVolumes(
                volumes -> volumes.delete(caller, managedBy(caller), name, force, now)));
  }

  private static Predicate<VolumeInfo> managedBy(Caller caller) {
    return volume -> AccessPolicy.mayManageVolume(caller, volume);
  }
}
