package io.weft.container.bus;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Completable;
import io.vertx.core.Vertx;
import io.vertx.core.shareddata.AsyncMap;
import io.vertx.core.shareddata.Counter;
import io.vertx.core.shareddata.Lock;
import io.vertx.core.spi.cluster.ClusterManager;
import io.vertx.core.spi.cluster.NodeInfo;
import io.vertx.core.spi.cluster.NodeListener;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.core.spi.cluster.RegistrationListener;
import io.weft.container.data.SharedObjects;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements Vert.x's {@link ClusterManager} on one {@link AppBus}. Routing is left to {@link
 * Router}.
 */
final class ThinClusterManager implements ClusterManager {

  private final ClassLoader classes;
  private final Function<Vertx, AppBus> factory;
  private @Nullable Vertx vertx;
  private volatile @Nullable AppBus bus;

  ThinClusterManager(ClassLoader classes, Function<Vertx, AppBus> factory) {
    this.classes = classes;
    this.factory = factory;
  }

  AppBus bus() {
    return requireNonNull(bus);
  }

  @Override
  public void init(Vertx owner) {
    vertx = owner;
  }

  @Override
  public void join(Completable<Void> done) {
    bus = factory.apply(requireNonNull(vertx));
    done.succeed();
  }

  @Override
  public void leave(Completable<Void> done) {
    done.succeed();
  }

  @Override
  public boolean isActive() {
    return bus != null;
  }

  @Override
  public String getNodeId() {
    return bus().selfId();
  }

  @Override
  public List<String> getNodes() {
    return bus().members();
  }

  @Override
  public NodeInfo getNodeInfo() {
    return BusAddresses.nodeInfo(getNodeId());
  }

  @Override
  public void getNodeInfo(String nodeId, Completable<NodeInfo> info) {
    bus().onConnect(nodeId);
    info.succeed(BusAddresses.nodeInfo(nodeId));
  }

  @Override
  public void setNodeInfo(NodeInfo info, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void addRegistration(String address, RegistrationInfo consumer, Completable<Void> done) {
    bus().count(address, consumer, 1, done);
  }

  @Override
  public void removeRegistration(
      String address, RegistrationInfo consumer, Completable<Void> done) {
    bus().count(address, consumer, -1, done);
  }

  @Override
  public void getRegistrations(String address, Completable<List<RegistrationInfo>> found) {
    found.fail(new UnsupportedOperationException("only Vert.x's own selector asks for these"));
  }

  @Override
  public void registrationListener(RegistrationListener listener) {
    // The listener is the router, which reads the directory itself.
  }

  @Override
  public void nodeListener(NodeListener listener) {
    // Only Vert.x's own failover listens, and the service master does its work.
  }

  @Override
  public <K, V> void getAsyncMap(String name, Completable<AsyncMap<K, V>> map) {
    shared().<K, V>map(name).onComplete(map);
  }

  @Override
  public void getCounter(String name, Completable<Counter> counter) {
    shared().counter(name).onComplete(counter);
  }

  @Override
  public void getLockWithTimeout(String name, long timeoutMillis, Completable<Lock> lock) {
    shared().lock(name, timeoutMillis).onComplete(lock);
  }

  @Override
  public <K, V> Map<K, V> getSyncMap(String name) {
    throw new UnsupportedOperationException("only Vert.x's own failover uses these");
  }

  private SharedObjects shared() {
    return new SharedObjects(bus().data(), classes);
  }
}
