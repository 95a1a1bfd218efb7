import java.io.File;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Scanner;

/** An HTTP server whose shutdown hook waits for the request in flight, then saves. */
public class Server {
  public static void main(String[] arguments) throws Exception {
    Runtime.getRuntime().addShutdownHook(new Thread(Server::save));
    ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listener.bind(UnixDomainSocketAddress.of("http.sock"));
    while (true) {
      serve(listener.accept());
    }
  }

  private static synchronized void save() {
    new File("saved").mkdir();
  }

  private static synchronized void serve(SocketChannel client) throws Exception {
    String request = new Scanner(client).useDelimiter("\r\n\r\n").next();
    String body = request.startsWith("GET / ") ? "first-edition" : work();
    Channels.newOutputStream(client).write(("HTTP/1.0 200 OK\r\n\r\n" + body).getBytes());
    client.close();
  }

  private static String work() throws Exception {
    new File("started").createNewFile();
    while (!new File("release").exists()) {
      Thread.sleep(50);
    }
    return "finished";
  }
}
