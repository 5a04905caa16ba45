import java.io.*;
import java.util.*;
import javax.xml.parsers.*;
import javax.xml.transform.*;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.w3c.dom.Document;

/** One thread parses and prints XML pages, and keeps every other tree in a random slot of a fixed table. */
public class Pages {
    public static void main(String[] args) throws Exception {
        DocumentBuilder parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        Transformer printer = TransformerFactory.newInstance().newTransformer();
        SplittableRandom random = new SplittableRandom(1);
        Document[] kept = new Document[900];
        for (int page = 0; page < 8_000; page++) {
            StringBuilder xml = new StringBuilder("<page>");
            for (int row = 20 + random.nextInt(120); row > 0; row--)
                xml.append("<row id='").append(random.nextInt()).append("'><name>n").append(row).append("</name></row>");
            Document tree = parser.parse(new ByteArrayInputStream(xml.append("</page>").toString().getBytes()));
            printer.transform(new DOMSource(tree), new StreamResult(new StringWriter()));
            if (page % 2 == 0) kept[random.nextInt(kept.length)] = tree;
        }
    }
}
