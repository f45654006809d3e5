import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.type.TypeKind;
import javax.tools.ToolProvider;

/**
 * Prints each method call that javac resolves, one a line: [name, path, line, [[name, path, line, true]]].
 *
 * <p>Usage, in the repository: {@code java JavaCalls.java <PATHS}
 */
public final class JavaCalls extends TreePathScanner<Void, Void> {
  private final Trees trees;

  private JavaCalls(Trees trees) {
    this.trees = trees;
  }

  public static void main(String[] arguments) throws IOException {
    var paths = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    // Missing dependencies cause errors, which must not stop the analysis of the rest.
    var options = List.of("-proc:none", "--should-stop=ifError=ATTR");
    var sources = files.getJavaFileObjectsFromStrings(paths);
    var task = (JavacTask) compiler.getTask(null, files, problem -> {}, options, null, sources);
    var units = task.parse();
    task.analyze();
    for (var unit : units) {
      new JavaCalls(Trees.instance(task)).scan(unit, null);
    }
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    var method = trees.getElement(new TreePath(getCurrentPath(), call.getMethodSelect()));
    if (method != null && method.getKind() == ElementKind.METHOD && hasKnownArguments(call)) {
      var unit = getCurrentPath().getCompilationUnit();
      var site = site(unit, end(unit, call.getMethodSelect()));
      System.out.printf("[\"%s\", %s, [%s]]%n", method.getSimpleName(), site, definition(method));
    }
    return super.visitMethodInvocation(call, unused);
  }

  /** An argument of an unknown type fits any overload, so javac's choice would be a guess. */
  private boolean hasKnownArguments(MethodInvocationTree call) {
    return call.getArguments().stream()
        .map(argument -> trees.getTypeMirror(new TreePath(getCurrentPath(), argument)))
        .allMatch(type -> type != null && type.getKind() != TypeKind.ERROR);
  }

  /** The method's declaration as JSON, or nothing if it is not in the sources. */
  private String definition(Element method) {
    var path = trees.getPath(method);
    if (path == null || !(path.getLeaf() instanceof MethodTree declaration)) {
      return "";
    }
    var unit = path.getCompilationUnit();
    var name = Pattern.compile(Pattern.quote(method.getSimpleName().toString()) + "\\s*\\(").matcher(text(unit));
    var afterType = (int) end(unit, declaration.getReturnType());
    if (afterType < 0 || !name.find(afterType)) {
      return "";
    }
    return "[\"%s\", %s, true]".formatted(method.getSimpleName(), site(unit, name.start()));
  }

  private long end(CompilationUnitTree unit, Tree tree) {
    return trees.getSourcePositions().getEndPosition(unit, tree);
  }

  private static String site(CompilationUnitTree unit, long offset) {
    return "\"%s\", %d".formatted(unit.getSourceFile().getName(), unit.getLineMap().getLineNumber(offset));
  }

  private static CharSequence text(CompilationUnitTree unit) {
    try {
      return unit.getSourceFile().getCharContent(true);
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
  }
}
