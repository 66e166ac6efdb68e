package io.weft.yarn;

import static java.util.Objects.requireNonNull;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.weft.api.Resources;
import io.weft.protocol.Blob;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.Gateway;
import io.weft.rm.Gateway.Reply;
import io.weft.rm.Gateway.Request;
import io.weft.rm.access.Token;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.yarn.cluster.Masters;
import io.weft.yarn.cluster.SiteFiles;
import io.weft.yarn.cluster.TokenSigners;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.rest.RestApi;
import io.weft.yarn.rpc.ClientService;
import io.weft.yarn.rpc.ContainerService;
import io.weft.yarn.rpc.MasterService;
import io.weft.yarn.shared.Endpoint;
import io.weft.yarn.shared.NodeCall;
import io.weft.yarn.shared.Payload;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;

/**
 * Serves YARN's protocols inside a ResourceManager. The gateway of a standby listens too, and tells
 * its callers to try another ResourceManager.
 */
public final class YarnGateway implements Gateway {
  private static final int WORKERS = 16;

  private record Parts(
      WorkerExecutor workers, SiteFiles site, RestApi rest, ContainerService containers) {}

  private final List<Endpoint> endpoints = new ArrayList<>();
  private volatile @Nullable Parts parts;

  @Override
  public Map<String, Integer> start(Host host) throws IOException {
    ResourceManagerSettings.Yarn settings = requireNonNull(host.settings().yarn());
    String address = host.settings().network().host();
    // Hadoop looks up its record classes once, through the class loader of the first thread that
    // asks. This call makes that happen here, where the loader is the add-on's.
    YarnRecords.idOf(
        ApplicationId.newInstance(1, 1), 1, YarnRecords.of(Resources.NONE).getMemorySize());
    TokenSigners signers = TokenSigners.under(host.key().secretOf(Payload.SERVICE));
    SiteFiles site = new SiteFiles(host.service().member(), signers);
    Masters masters = new Masters(host, site);
    host.vertx()
        .deployVerticle(
            masters, new DeploymentOptions().setClassLoader(getClass().getClassLoader()))
        .await();
    YarnCluster cluster = new YarnCluster(host, masters, site);
    ClientService clients = new ClientService(host, cluster);
    parts =
        new Parts(
            host.vertx().createSharedWorkerExecutor("weft-yarn", WORKERS),
            site,
            new RestApi(cluster),
            new ContainerService(cluster, masters, signers));
    endpoints.add(
        Endpoint.open(
            ApplicationClientProtocol.class,
            clients,
            new InetSocketAddress(address, settings.clientPort()),
            signers.clients().refusing(clients::whyEnded),
            settings.trustUserNames(),
            clients.auditor()));
    endpoints.add(
        Endpoint.open(
            ApplicationMasterProtocol.class,
            new MasterService(cluster, masters, signers),
            new InetSocketAddress(address, settings.masterPort()),
            signers.masters(),
            false,
            Endpoint.CallListener.NONE));
    return Map.of(
        SiteFiles.CLIENT_PORT,
        endpoints.get(0).port(),
        SiteFiles.MASTER_PORT,
        endpoints.get(1).port());
  }

  @Override
  public Future<Reply> serve(Request request) {
    return onWorker(() -> parts().rest().answer(request));
  }

  @Override
  public Future<Map<String, Blob>> clientFiles(Token token) {
    return onWorker(() -> parts().site().forClient(token));
  }

  @Override
  public Future<Blob> handleNodeCall(String node, Blob message) {
    return onWorker(
            () -> new Blob(parts().containers().answer(node, NodeCall.decode(message.bytes()))))
        .recover(cause -> Future.failedFuture(IoErrors.asRefusal(cause)));
  }

  @Override
  public void close() {
    endpoints.forEach(Endpoint::close);
  }

  /** Runs blocking work on a worker, with the add-on's class loader as the thread's own. */
  private <T> Future<T> onWorker(Callable<T> work) {
    return parts()
        .workers()
        .executeBlocking(
            () -> {
              ClassLoader before = Thread.currentThread().getContextClassLoader();
              Thread.currentThread().setContextClassLoader(getClass().getClassLoader());
              try {
                return work.call();
              } finally {
                Thread.currentThread().setContextClassLoader(before);
              }
            },
            false);
  }

  private Parts parts() {
    return requireNonNull(parts);
  }
}
