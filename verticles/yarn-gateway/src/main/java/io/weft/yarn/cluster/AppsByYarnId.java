package io.weft.yarn.cluster;

import io.weft.api.AppId;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * An index of the apps by YARN's application id. Use it only while reading a {@link ClusterView}.
 */
final class AppsByYarnId {
  private final Map<String, AppId> ids = new HashMap<>();

  /** The index is rebuilt in each epoch, because an uncommitted app's number may be reused. */
  private long indexedEpoch = -1;

  private long lastNumber;

  Optional<AppHandle> find(ClusterView cluster, String yarnId) {
    long newest = cluster.appsSubmitted();
    if (indexedEpoch != cluster.epoch()
        || ids.size() + newest - lastNumber > 2L * cluster.appCount()) {
      indexedEpoch = cluster.epoch();
      ids.clear();
      cluster.apps().forEach(this::add);
    } else {
      LongStream.rangeClosed(lastNumber + 1, newest)
          .forEach(number -> cluster.findApp(new AppId(number)).ifPresent(this::add));
    }
    lastNumber = newest;
    return Optional.ofNullable(ids.get(yarnId)).flatMap(cluster::findApp);
  }

  private void add(AppHandle app) {
    if (app.isYarnApp()) {
      ids.put(Submissions.idOf(app.spec()), app.id());
    }
  }
}
