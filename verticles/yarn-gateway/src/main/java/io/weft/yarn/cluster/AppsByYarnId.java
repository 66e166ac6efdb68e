package io.weft.yarn.cluster;

import io.weft.api.AppId;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/** Finds an app by YARN's id without a look at all the others. Use it on the engine's thread. */
final class AppsByYarnId {
  private final Map<String, AppId> ids = new HashMap<>();

  /** Each epoch has its own, in which a number that was never committed may be another app's. */
  private WeakReference<ClusterState> indexed = new WeakReference<>(null);

  private long nextNumber;

  Optional<App> find(ClusterState state, String yarnId) {
    long end = state.nextAppId().number();
    int remembered = state.apps().size();
    if (!indexed.refersTo(state) || ids.size() + end - nextNumber > 2L * remembered) {
      indexed = new WeakReference<>(state);
      ids.clear();
      state.apps().forEach(this::add);
    } else {
      LongStream.range(nextNumber, end)
          .forEach(number -> state.findApp(new AppId(number)).ifPresent(this::add));
    }
    nextNumber = end;
    return Optional.ofNullable(ids.get(yarnId)).flatMap(state::findApp);
  }

  private void add(App app) {
    if (Submissions.isYarns(app)) {
      ids.put(Submissions.idOf(app.spec()), app.id());
    }
  }
}
