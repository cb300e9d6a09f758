#include "cushrink/input/windows/msvc.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/cuda/link_units.h"
#include "cushrink/language/cuda/worker.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/language/ptx/statements.h"
#include "cushrink/search/parsed_text.h"

#include <gmock/gmock.h>
#include <llvm/Support/Regex.h>

namespace cushrink {
namespace {

std::string spaced(const std::string &text) {
  const Tokens tokens(text, cudaLexer);
  std::string result;
  for (int at = 0; at < tokens.size(); ++at)
    result += tokens[at].str() + " ";
  return result;
}

/// Every text that one candidate of the pass leads to.
Words resultsOf(StringRef name, const std::string &before, const std::string &prelude = "",
                const Clues &clues = {}) {
  const SharedLanguage language = name.starts_with("ptx")   ? languageWithSuffix(".ptx")
                                  : name.starts_with("ir-") ? languageWithSuffix(".ll")
                                                            : cudaLanguage({"c++20", "", {prelude, {}}});
  const Pass *pass =
      llvm::find_if(language->traits.passes, [&](const Pass &each) { return each.name == name; });
  ParsedText parsed({before}, language, clues);
  Words results;
  for (const Candidate &candidate : parsed.list(pass, pass->is(Pass::Slices), Runner())) {
    Selection selection{{}, candidate.roots};
    selection.edits.add(candidate.edits);
    const EditSet edits = pass->is(Pass::Slices) ? parsed.slicer()->withDeadCode(selection) : selection.edits;
    // A probe is named after its digest.
    results.push_back(
        llvm::Regex("(call|launch)[0-9a-f]{8}").sub("\\1", spaced(applyEdits(before, edits.finish(before)))));
  }
  return results;
}

struct Example {
  const char *pass;
  const char *before;
  const char *after;
};

const std::vector<Example> examples = {
    {"probes",
     "int big() { return 1; } template <class T> __device__ T f(T a) { return a; } __global__ void k() { "
     "f(big()); }",
     "template <class T> __device__ T f(T a) { return a; } __global__ void launch(int in0_, int *in1_) { "
     "*in1_ = f<int>(in0_); }"},
    {"unused-slice",
     "namespace n { template <class T> struct A { T used() { return 1; } T idle() { return 2; } }; struct B "
     "{}; } int x = n::A<int>().used();",
     "namespace n { template <class T> struct A { T used() { return 1; } }; } int x = n::A<int>().used();"},
    {"unused-slice",
     "struct A { typedef int tag; typedef int idle; }; template <class T, class = typename T::tag> int f(T); "
     "int x = f(A());",
     "struct A { typedef int tag; }; template <class T, class = typename T::tag> int f(T); int x = f(A());"},
    {"all-probes",
     "struct E {}; template <class T> struct A { A(T) {} }; int big(); void f() { A<E> a(E{}); big(); }",
     "struct E {}; template <class T> struct A { A(T) {} }; void call() { (void)A<E>(E{}); }"},
    {"lambdas",
     "template <int N> __device__ int f(int n) { return [n](int a) { return a + n + N; }(1); } int x = "
     "f<4>(2);",
     "struct Lambda50_ { int n; __device__ int operator()(int a) const { return a + n + 4; } }; "
     "template <int N> __device__ int f(int n) { return Lambda50_{n}(1); } int x = f<4>(2);"},
    {"lambdas", "void f(int n) { [&](auto a) { n = a; }(1); }",
     "struct Lambda16_ { int &n; template <class Auto0_> auto operator()(Auto0_ a) const { n = a; } }; "
     "void f(int n) { Lambda16_{n}(1); }"},
    {"generic-lambdas",
     "template <int N> int f() { return [](auto a) { return a + N; }(1); } int x = f<4>();",
     "struct Lambda34_ { template <class Auto0_> auto operator()(Auto0_ a) const { return a + 4; } }; "
     "template <int N> int f() { return Lambda34_{}(1); } int x = f<4>();"},
    {"digraphs", "void f(int a<:2:>) <% %>", "void f(int a[2]) {}"},
    {"roots", "struct A {}; A f(); void g() { f(); } int x;", "int x;"},
    {"access", "template <class T> class A : private T { public: int x; };",
     "template <class T> struct A : T { int x; };"},
    {"statements", "void f(int a) { a++; if (a) a--; else a = 1; }", "void f(int a) { a++; if (a) a--; }"},
    {"statements", "int f(int a) { a++; a--; int b = a; a += b; return a; }",
     "int f(int a) { a++; a--; return a; }"},
    {"statements", "struct A { int x, y; A() : x(1), y(2) {} };", "struct A { int x, y; A() : x(1) {} };"},
    {"bodies", "struct A { int x; A() : x(1) { x++; } };", "struct A { int x; A() {} };"},
    {"directives", "#if A\nint a;\n#else\nint b;\n#endif\n", "int b;"},
    {"declarations", "struct A { int x; int y; }; A a = {1, 2}; void f() { a.x++; }",
     "struct A { int y; }; A a = {2}; void f() {}"},
    {"clauses", "template <class T> requires true void f(T);", "template <class T> void f(T);"},
    {"resolve-types", "template <class T> struct Id { typedef T type; }; Id<long>::type a;",
     "template <class T> struct Id { typedef T type; }; long a;"},
    {"bases", "struct B { int x; }; struct D : B { int y; }; B *p;", "struct D { int x; int y; }; D *p;"},
    {"unwrap", "void f(int a) { for (;;) { a++; a--; } }", "void f(int a) { a++; a--; }"},
    {"values", "template <int N> int f() { return N * 2; } int x = f<4>();",
     "template <int N> int f() { return 8; } int x = f<4>();"},
    {"operands", "int g(int); int f(int a) { return g(a + 1); }",
     "int g(int); int f(int a) { return a + 1; }"},
    {"inputs", "__global__ void k(int *p) { *p = p[1] + 2; }",
     "__global__ void k(int *p, int in33_) { *p = in33_; }"},
    {"launches", "void f() { k<<<g(1), 256, 0, s>>>(a); }", "void f() { k<<<1, 1>>>(a); }"},
    {"parameters", "int f(int a, int b) { return a; } int x = f(1, 2);",
     "int f(int a) { return a; } int x = f(1);"},
    {"simplify-types", "template <class T> struct Box; struct A; Box<A> *p;",
     "template <class T> struct Box; struct A; A *p;"},
    {"namespaces", "namespace n { int a; } using namespace n; int b = n::a;", "int a; int b = a;"},
    {"specifiers", "__global__ void __launch_bounds__(32) k();", "__global__ void k();"},
    {"typedefs", "template <class T> using P = T *; P<long> p;", "long *p;"},
    {"calls", "int twice(int a) { return a + a; } int f(int n) { return twice(n * 3); }",
     "int f(int n) { return ((n * 3) + (n * 3)); }"},
    {"instances",
     "template <int N, class T> T f(T &&a) { if constexpr (N == 0) return a; else return f<N - 1>(-a + N); } "
     "int g(long n) { return f<1>(n + 0); }",
     "long f1_(long &&a) { return a; } long f0_(long &&a) { return f1_(-a + 1); } "
     "int g(long n) { return f0_(n + 0); }"},
    {"template-parameters", "template <class T, int N> struct A { T x[N]; }; A<long, 4> a;",
     "template <class T> struct A { T x[4]; }; A<long> a;"},
    {"template-parameters", "template <class T> struct A { T x; }; struct B {}; A<B> a;",
     "struct B {}; struct A { B x; }; A a;"},
    {"specialisations",
     "template <class T, bool> struct A { int x; }; template <class U> struct A<U, true> { U y; };",
     "template <class T, bool> struct A; template <class U, bool> struct A { U y; };"},
    {"specialisations",
     "template <class...> struct A {}; template <class U> struct A<int, U> { A() {} A<U> y; }; A<int, long> "
     "a;",
     "template <class...> struct A {}; template <class U> struct A0_ { A0_() {} A<U> y; }; A0_<long> a;"},
    {"specialisations",
     "template <class> struct A {}; template <> struct A<int> { int y; }; A<int> a; A<long> b;",
     "template <class> struct A {}; struct A0_ { int y; }; A0_ a; A<long> b;"},
    {"packs", "template <class... A> void f(A... a) { g(a...); } void h() { f(1, 2); }",
     "template <class A_0, class A_1> void f(A_0 a_0, A_1 a_1) { g(a_0, a_1); } void h() { f(1, 2); }"},
    {"members", "struct A { static int f() { return 1; } }; int x = A::f();",
     "int f() { return 1; } struct A {}; int x = f();"},
    {"members", "template <int> struct A { struct B; }; template <int N> struct A<N>::B { int x; };",
     "template <int> struct A { struct B { int x; }; };"},
    {"variables", "__global__ void k(int *p) { int n = p[1]; *p = n; }",
     "__global__ void k(int *p, int n) { *p = n; }"},
    {"classes", "struct Id { long v; }; long f(Id id) { return id.v; }", "long f(long id) { return id; }"},
    {"asm", R"(void f(int a, int b) { asm("mov %0, %1;" : "=r"(a) : "r"(b)); })",
     "void f(int a, int b) { a = b; }"},
    {"asm", R"(void f() { asm("a;" "" "\n\t" "b;" ""); })", R"(void f() { asm("a;" "b;"); })"},
    {"asm", R"(void f(int a) { asm("mov %0, %%r1, %2;" : "=r"(a) : "r"(1), "r"(2)); })",
     R"(void f(int a) { asm("mov %0, %%r1, %1;" : "=r"(a) : "r"(2)); })"},
    {"casts", "int *f(void *p) { return static_cast<int *>(p); }", "int *f(void *p) { return (int *)p; }"},
    {"merging", "int a; int b; long c;", "int a, b; long c;"},
    {"constants", "struct V { int n; }; constexpr V f() { return {1 + 2}; } int x = f().n;",
     "struct V { int n; }; constexpr V f() { return {1 + 2}; } int x = V{3}.n;"},
    {"counts", "void f() { for (int i = 0; i < 5; ++i); }", "void f() { for (int i = 0; i < 0B0101; ++i); }"},
    {"counts", "__global__ void k(int *p) { ++*p; }",
     "__global__ void k(int *p) {\n#pragma unroll\nfor (int turn_ = 0; turn_ < 0B01; ++turn_) { ++*p; } }"},
    {"counts", "__global__ void k() { f<24>(); }",
     "__global__ void k() {\n#pragma unroll\nfor (int turn_ = 0; turn_ < 0B01; ++turn_) { f<6>(); } }"},
    {"one-kernel", "template <int N> __global__ void k() {} void f() { k<1>(); k<2>(); }",
     "template <int N> __global__ void k() {} template __global__ void k<2>();"},
    {"constructors", "struct A { int x, y; A(int n) : x(n), y() {} };", "struct A { int x, y{}; };"},
    {"indirection", "struct B { int x; }; int f(B *q) { return q->x; }",
     "struct B { int x; }; int f(B q) { return q.x; }"},
    {"indirection", "void g(int *); void f() { int t[1]; t[0] = 2; g(t); }",
     "void g(int *); void f() { int t; t = 2; g(&t); }"},
    {"kernels", "struct A {}; __global__ void k() { A a{}; }", "struct A {}; __device__ A a{};"},
    {"in-place", "struct A { int x; }; struct B { A a; };", "struct B { struct { int x; } a; };"},
    {"lower-counts", "constexpr int n = 24;", "constexpr int n = 6;"},
    {"chunks", "not c++ at all; x { y; z; }", "not c++ at all; x { z; }"},
    {"list-items", "S<A<1, 2>, B> s;", "S<A<1, 2>> s;"},
    {"brackets", "x = CHECK(f(a));", "x = f(a);"},
    {"literals", "puts(\"secret\");", "puts(\"\");"},
    {"token-windows", "unsigned long a;", "long a;"},
    {"print-earlier", "__global__ void k(int *p, int a) { *p = -a; }",
     R"(__global__ void k(int *p, int a) { printf("%d\n", -a); })"},
    {"outputs", "__global__ void k(short **p, int a) { p[1][a] = -a; }",
     "__device__ short out38_; __global__ void k(short **p, int a) { out38_ = -a; }"},
    {"inputs", R"(extern "C" __global__ void k(int *p) { *p = -p[1]; } int main() { k<<<1, 1>>>(0); })",
     R"(__device__ int in45_; extern "C" __global__ void k(int *p) { *p = -in45_; } int main() { k<<<1, 1>>>(0); })"},
    {"define", "__device__ int f(); int x = f();", "__device__ int f() { return {}; } int x = f();"},
    {"rename", "template <class _Tp> __global__ void Sum(_Tp *first) {}",
     "template <class T> __global__ void kernel(T *a) {}"},
    {"ptx-functions", ".version 8.0\n.entry a() { ret; }\n.entry b() { ret; }",
     ".version 8.0\n.entry b() { ret; }"},
    {"ptx-blocks", ".entry a() { mov.b32 %r1, 0; L: add.s32 %r2, %r1, 1; ret; }",
     ".entry a() { mov.b32 %r1, 0; L: }"},
    {"ptx-instructions", ".entry a() { @%p1 bra L; L: ret; }", ".entry a() { L: ret; }"},
    {"ptx-unused", ".entry a() { .reg .b32 %r<90>; mov.b32 %r1, 0; }",
     ".entry a() { .reg .b32 %r<2>; mov.b32 %r1, 0; }"},
    {"ptx-unused", ".entry a() { .local .b8 st[4]; st.u32 [%rd1], 0; }", ".entry a() { st.u32 [%rd1], 0; }"},
    {"ptx-operands", ".entry a() { add.s32 %r2, %r1, 4; st.u32 [%rd1], %r2; }",
     ".entry a() { st.u32 [%rd1], %r1; }"},
    {"ptx-operands", ".entry a() { .reg .b64 at; mov.u64 %rd1, g; mul.wide.u32 at, %r1, 4; st.u32 [at], 0; }",
     ".entry a() { .reg .b64 at; mov.u64 %rd1, g; st.u32 [%rd1], 0; }"},
    {"ptx-rename", ".entry secret() { ret; }", ".entry k0() { ret; }"},
    {"ir-quotes", "define void @f() {\nbr label %\"B\"\nB:\nret void\n}\n",
     "define void @f() {\nbr label %B\nB:\nret void\n}\n"},
    {"ir-numbers", "define i32 @f(i32) {\n%2 = add i32 %0, 1\nret i32 %2\n}\n",
     "define i32 @f(i32 %v.0) {\nv.1:\n%v.2 = add i32 %v.0, 1\nret i32 %v.2\n}\n"},
    {"ir-functions", "define void @a() {\nret void\n}\ndefine void @b() {\nret void\n}\n",
     "define void @b() {\nret void\n}\n"},
    {"ir-unused", "declare void @g()\ndefine void @b() {\nret void\n}\n",
     "define void @b() {\nret void\n}\n"},
    {"ir-edges",
     "define i32 @f(i1 %c) {\na:\nbr i1 %c, label %b, label %d\nb:\nbr label %d\nd:\n%x = phi i32 [ 1, %a ], "
     "[ 2, %b ]\nret i32 %x\n}\n",
     "define i32 @f(i1 %c) {\na:\nbr label %d\nd:\n%x = phi i32 [ 1, %a ]\nret i32 %x\n}\n"},
    {"ir-instructions", "define void @f(i32* %p) {\nstore i32 1, i32* %p\nret void\n}\n",
     "define void @f(i32* %p) {\nret void\n}\n"},
    {"ir-blocks", "define void @f() {\na:\nbr label %b\nb:\nret void\n}\n",
     "define void @f() {\na:\nret void\n}\n"},
    {"ir-details", "define i32 @f(i32 %a) {\n%b = add nsw i32 %a, 1\nret i32 %b\n}\n",
     "define i32 @f(i32 %a) {\n%b = add i32 %a, 1\nret i32 %b\n}\n"},
    {"ir-values", "define i32 @f(i32 %a) {\n%b = add i32 %a, 1\nret i32 %b\n}\n",
     "define i32 @f(i32 %a) {\nret i32 %a\n}\n"},
    {"ir-parameters", "define void @f(i32 %a) {\nret void\n}\n", "define void @f() {\nret void\n}\n"},
    {"ir-rename", "define void @grade() {\nret void\n}\n", "define void @g0() {\nret void\n}\n"},
};

TEST(Passes, EachMakesItsEdit) {
  for (const Example &example : examples)
    EXPECT_THAT(resultsOf(example.pass, example.before), testing::Contains(spaced(example.after)))
        << example.pass;
}

TEST(Passes, AFunctionsArithmeticGetsAKernelOfItsOwn) {
  const std::string text =
      "struct P { int a, b; }; __device__ int least(int, int); template <class T> struct F { T top;"
      " __device__ T operator()(P p, T *log) { P q = p; T x = -q.a; log[1] = x; return least(x, top) + q.a; "
      "} };"
      " __global__ void k() { F<short>()({}, 0); } int main() { k<<<1, 1>>>(); }";
  const Candidates candidates =
      cudaLanguage()->parse(text, {}, {"own-kernel"}, /*withGraph=*/false, Runner()).candidates["own-kernel"];
  ASSERT_EQ(candidates.size(), 1U);
  const Edits &edits = candidates.front().edits;
  EXPECT_EQ(
      spaced(edits.front().text),
      spaced("__device__ int out0_; __device__ short out1_; __device__ int out2_; __device__ short out3_;"
             "__global__ void alone0_() { ; short x = -out0_; out1_ = x; { out2_ = least(x, out3_) + out0_; "
             "return; } }"
             "int main() { alone0_<<<1, 1>>>(); }"));
  EXPECT_THAT(applyCandidate(text, {edits.begin() + 1, edits.end()}),
              testing::HasSubstr(
                  "T x = -(out0_ = q.a); log[1] = x; return least(x, (out3_ = top)) + (out0_ = q.a);"));
}

TEST(Passes, ALongFunctionLosesNoValueThatIsRead) {
  const auto function = [](const std::string &start) {
    std::string text = "void g(int, int *); void f(int *q) { " + start;
    for (int at = 0; at < 24; ++at)
      text += "g(a, p);";
    return spaced(text + "}");
  };
  EXPECT_THAT(
      resultsOf("long-functions", function("int a; int *p; a = *q; p = q;")),
      testing::IsSupersetOf({function("int a{}; int *p; p = q;"), function("int a; int *p; a = *q;")}));
}

TEST(Passes, UnusedLocalsGoOnlyWhereThereAreMany) {
  const std::string few = "int a; int b = 1; int c; int d; int e; int g; int h;";
  EXPECT_THAT(resultsOf("unused-locals", "int f() { int used = 0; " + few + " return used; }"),
              testing::IsEmpty());
  EXPECT_EQ(
      resultsOf("unused-locals", "int f() { int used = 0, *i; " + few + " int j; return used; }").size(), 9U);
}

TEST(Passes, ThinningKeepsEachValueOfGeneratedCodeInUse) {
  std::string before = "void f(float *p) { float v0 = *p;";
  for (int at = 1; at < 24; ++at)
    before += formatted("float v{} = v{} / 3;", at, at - 1);
  std::string after = "void f(float *p) { float v0 = *p;";
  for (int at = 4; at < 24; at += 4)
    after += formatted("float v{} = v{} / 3;", at, at - 4);
  EXPECT_THAT(resultsOf("thinning", before + "*p = v23; }"),
              testing::Contains(spaced(after + "*p = v20; }")));
}

TEST(Passes, TheUsersCountComesBeforeALibrarysConstants) {
  std::string text;
  for (int at = 0; at < 1000; ++at)
    text += formatted("constexpr int c{} = {};", at, at < 10 ? 9000 + at : 0);
  EXPECT_THAT(resultsOf("lower-counts", text + "constexpr std::size_t n = 700;").front(),
              testing::EndsWith("n = 175 ; "));
}

TEST(Slices, KeepWhatNoReferenceShows) {
  // Each text, and the prelude before it.
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"template <class T> struct A { typedef typename T::type type; }; struct B { typedef int type; }; "
       "struct C { typedef int type; }; A<B>::type b; A<C> c;",
       ""},
      {"struct A { A(); A(int); }; struct B { A a; B() = default; }; A a(1); bool b = __is_constructible(B);",
       ""},
      {"struct A { A(); A(int); }; struct B { A a; template <class T> B(T) {} }; A a(1); B b(1);", ""},
      {"struct A { virtual void f(); }; struct B : A { void f() override; }; void g(B *b) { b->f(); }", ""},
      {"struct A { typedef int tag; }; int x = f(A());",
       "template <class T, class = typename T::tag> int f(T);"},
      {"struct A {}; template <class T> struct Trait<T *> { typedef int type; }; int x = f((A *)0);",
       "template <class T> struct Trait; template <class T, class = typename Trait<T>::type> int f(T);"},
      {"struct A { template <int = 0> friend int f(A) { return 1; } }; int x = sizeof(f(A()));", ""},
      {"namespace n { template <class> struct F; } template <class T> struct A { template <class> friend "
       "struct n::F; int F; }; int x = A<int>().F;",
       ""},
      {"template <class T> struct A { static void f(T &); static void f(T &&) = delete; }; int x = "
       "sizeof(A<int>);",
       ""},
      {"struct CUstream_st; struct Stream { operator CUstream_st *() const; }; Stream current(); __global__ "
       "void k() {} "
       "void f() { k<<<1, 1, 0, current()>>>(); }",
       ""},
      {"static int f(int); static int f(int) { return 1; } template <class T> int g(T t) { "
       "if constexpr (sizeof t == 1) return ::f(t); return 0; } int x = g(1);",
       ""},
      {"template <class T> struct Tag { typedef typename T::tag type; }; struct A { typedef int tag; }; "
       "struct B { typedef int tag; }; int f(A); "
       "template <class T, class = typename Tag<T>::type> int f(T); int x = f(A()) + f(B());",
       ""},
      {"struct V { constexpr int operator[](int) const { return 1; } }; struct F { template <int> constexpr "
       "int operator()(int) const { return 1; } }; "
       "template <class T, class U> constexpr int g(T t, U u) { return t.operator()<1>(u[0]); } int x = "
       "g(F(), V());",
       ""},
      {"struct H { constexpr H(int) {} H(char *); }; constexpr int f(H) { return 0; } int x = f(H((char "
       "*)0));",
       ""},
      {"struct H { constexpr H(int) {} H(char *); }; constexpr H f(H *h) { return *h; } H x = f(new H((char "
       "*)0));",
       ""},
      {"using namespace n; A a;", "namespace n { struct A {}; }"},
      {"struct A { template <int> int get(); }; template <> struct std::tuple_size<A> { static const int "
       "value "
       "= 1; }; template <int I> struct std::tuple_element<I, A> { using type = int; }; void f() { auto [a] "
       "= "
       "A(); }",
       "namespace std { template <class> struct tuple_size { enum { value }; }; template <int, class> struct "
       "tuple_element { using type = void; }; }"},
      // The argument of a class is made by the prelude's alias, and is never completed.
      {"template <class> struct Last; template <int N> struct Last<Row<N>> { typedef int type; }; "
       "template <int N> using Of = typename Last<Make<N>>::type; template <int N> using Twice = Of<2 * N>; "
       "Twice<1> x;",
       "template <int> struct Row; template <int N> using Make = Row<N>;"},
      // Only nvcc completes Traits<Tag>, when it looks for the functions that go with the argument.
      {"struct Tag {}; template <class> struct Traits; template <> struct Traits<Tag> {}; Traits<Tag> *p;",
       ""},
      {"template <int N> constexpr int threads() { return N; } "
       "template <int N> __global__ void __launch_bounds__(threads<N>()) k() {} void f() { k<32><<<1, "
       "1>>>(); }",
       ""},
      {"namespace n { template <class T> void help(T); } "
       "template <class> struct A { template <class T> friend void n::help(T); int help; }; int x = "
       "A<int>().help;",
       ""},
      // Clang does not know the name, and so never learns what the function returns.
      {"template <class T> auto lane(T t) { return t + builtIn.x; } template <class T> auto g(T t) { return "
       "lane(t); } int x = g(1);",
       ""},
      {"namespace a { using ::Id; } namespace b { using a::Id; } b::Id x;", "typedef int Id;"},
      // B's member makes the test fail.
      {"struct A { static const int n = 1; }; struct B : A { using n = void; }; "
       "template <class T> auto f(T *) -> decltype(T::n); char f(...); int x = sizeof f((A *)0) + sizeof "
       "f((B *)0);",
       ""},
      // Only nvcc accepts `f`.
      {"template <class> struct A { A(int); constexpr int f() { Heavy h; return 0; } }; A<int> a(1); int x = "
       "a.f();",
       "struct Heavy { ~Heavy(); };"},
      {"template <class> struct A { A(int); constexpr int f(Heavy) { return 0; } }; A<int> a(1); int x = "
       "a.f({});",
       "struct Heavy { ~Heavy(); };"},
  };
  for (const auto &[text, prelude] : texts)
    EXPECT_THAT(resultsOf("unused-slice", "struct Idle {}; " + text, prelude),
                testing::ElementsAre(spaced(text)));
}

TEST(Slices, KeepInALargeTextWhatOnlyNvccWorksOut) {
  std::string filler = "struct Idle { int a[1] = {0";
  for (int term = 0; term < 300; ++term)
    filler += "}, b" + std::to_string(term) + "[100] = {" + llvm::join(Words(100, "0"), ",");
  const std::string text =
      "template <class> struct Span; template <class> constexpr bool borrows = false; "
      "template <class T> constexpr bool borrows<Span<T>> = true; template <class T> char test(T *); "
      "long test(...); struct Any { Any(...); }; long test(Any, Any); struct Is { template <class T> static "
      "constexpr bool "
      "of(T *, int) { return true; } static constexpr bool of(void *, long) { return false; } }; bool is = "
      "Is::of(\"\", 0); "
      "template <class T> constexpr int size = sizeof(test((T *)0)) + borrows<T>; "
      "Span<int> *p; int x = size<int>;";
  EXPECT_THAT(resultsOf("unused-slice", filler + "}; }; " + text), testing::ElementsAre(spaced(text)));
}

TEST(Probes, NameAnyFunction) {
  // A text, and a part of one of its probes.
  for (const auto &[text, part] : std::vector<std::pair<std::string, std::string>>{
           {"template <int... N, class T> __device__ int f(T t) { return t; } __global__ void k() { f<1, "
            "2>(3); }",
            "f <1, 2>(in0_)"},
           {"namespace { template <class T> __global__ void k(T) {} } void f() { k<<<1, 1>>>(1); }",
            "(int) = k <int>;"},
           {"template <class T> __global__ void k(const __grid_constant__ T t) {} void f() { k<<<1, 1>>>(1); "
            "}",
            "(int) = k <int>;"},
           {"template <class T> __global__ void __launch_bounds__(decltype(T{}){1}) k(T) {} void f() { "
            "k<<<1, 1>>>(1); }",
            "template __global__ void k <int>(int);"},
           {"struct A { template <class T> void f(T) && {} }; void g() { A().f(1); }",
            "((A &&)*in0_).f <int>(in1_)"},
           {"class A { template <class T> static void f(T) {} void g() { f(1); } };", "public: template"}})
    EXPECT_THAT(resultsOf("all-probes", text), testing::Contains(testing::HasSubstr(spaced(part)))) << text;
}

TEST(Probes, FindTheInstanceThatNvccManglesInItsOwnWay) {
  const std::string text = "namespace n { template <int N> static __device__ void f() {} } "
                           "__global__ void k() { n::f<1>(); n::f<2>(); n::f<3>(); }";
  for (const char *suspect : {"_ZN1n1fILi2EEEvv", "_ZN11_INTERNAL_a1n1fILi2EEEvv"})
    EXPECT_THAT(resultsOf("probes", text, "", {suspect}).front(), testing::EndsWith(spaced("n::f<2>(); }")));
}

TEST(Probes, AreOfTheLongestBodiesWhereAllWouldBeTooMany) {
  const std::string tag(2000, 'T');
  const auto probesWith = [&](int instances) {
    const std::string text = formatted("struct {0}; template <class T, int N> __device__ void step() {{ if "
                                       "constexpr (N) step<T, N - 1>(); } "
                                       "__global__ void k() {{ step<{0}, {1}>(); }",
                                       tag, instances - 1);
    return resultsOf("all-probes", text);
  };
  EXPECT_THAT(probesWith(10), testing::SizeIs(11));
  EXPECT_THAT(probesWith(300),
              testing::ElementsAre(testing::EndsWith(spaced("299>(); }")), testing::HasSubstr("void k")));
}

TEST(PlainPart, IsAKernelWithoutTheClassTemplates) {
  std::string library =
      "struct Pair { int a, b; }; template <class T> struct Tile { static constexpr int rank = 2; T *data; "
      "void "
      "load(); T &at(int); Pair &pair(); }; template <int> __device__ void wait() {} int table[] = {";
  for (std::size_t tokens = 0; tokens < dearTokens; tokens += 2)
    library += "0, ";
  // A body, and the kernel that is left of it from its parameters on.
  for (const auto &[body, kernel] : std::vector<std::pair<std::string, std::string>>{
           {"tile.load(); tile.at(n) = tile.data[1] + member; return 0;",
            "(int n, int *in1_, int *in2_, int in3_, int *in4_) { ; (*in1_) = in2_[1] + in3_; { *in4_ = (0); "
            "return; } }"},
           {"auto copy = tile; wait<T::rank>(); U u = U(N); if constexpr (N > 5) copy.none(); else n = u; "
            "return 0;",
            "(int n, int *in1_) { ; wait<((int)2)>(); unsigned char u = decltype((unsigned "
            "char)0)(((int)3)); n = u; { *in1_ = (0); return; } }"},
           {"n = ({ tile.pair(); }).b; return 0;",
            "(int n, int in1_, int *in2_) { n = in1_; { *in2_ = (0); return; } }"},
           {"n = ({ tile.pair(); }).b; return 0;",
            "(int n, Pair *in1_, int *in2_) { n = ({ (*in1_); }).b; { *in2_ = (0); return; } }"},
           {"\n#pragma unroll N\nwhile (n) --n; return member;",
            "(int n, int in1_, int *in2_) { while (n) --n; { *in2_ = (in1_); return; } }"},
           {"int set; tile.load(); return set;",
            "(int n, int in1_, int *in2_) { int set = in1_; ; { *in2_ = (set); return; } }"}}) {
    const Words results = resultsOf(
        "plain-part",
        formatted("{0}}; template <class T, class U, int N> struct Loop {{ int member; __device__ int run(T "
                  "tile, int n) {{ {1} } }; "
                  "__global__ void k(Tile<int> t) {{ Loop<Tile<int>, unsigned char, 3>().run(t, 1); }",
                  library, body));
    EXPECT_THAT(results, testing::Contains(testing::AllOf(testing::EndsWith(spaced(kernel)),
                                                          testing::Not(testing::HasSubstr("Tile")))))
        << body;
  }
}

TEST(Access, LeavesTemplateParametersAlone) {
  EXPECT_THAT(
      resultsOf("access", "template <int N, class T, E<N < 2> = 0, template <class> class U> class A {};"),
      testing::ElementsAre(
          spaced("template <int N, class T, E<N < 2> = 0, template <class> class U> struct A {};")));
}

TEST(Variables, GoFromADeclarationOfSeveral) {
  EXPECT_THAT(resultsOf("variables", "void f(int *a) { int *b = a, *c = b; *c = 1; }"),
              testing::Contains(spaced("void f(int *a) { int *c = a; *c = 1; }")));
}

TEST(Review, CountsAReadOfSharedMemoryThatNothingSets) {
  const auto unsetReads = [](StringRef store) {
    const std::string text = formatted("int *map(int *); __global__ void k(int *p) {{ __shared__ int a[2]; "
                                       "int *b = a; if (*p) b = map(a); {} *p = *b; }",
                                       store);
    Review review = cudaLanguage({})->review(text, Runner()).value_or(Review());
    return countOf(review, Flaw::UninitialisedRead);
  };
  EXPECT_EQ(unsetReads(""), 1);
  EXPECT_EQ(unsetReads("b[0] = 1;"), 0);
  EXPECT_EQ(unsetReads("if (a[0]) a[1] = 1;"), 1);
}

TEST(Slices, LeaveABareDeclarationOfAClass) {
  EXPECT_THAT(resultsOf("unused-slice", "template <class> struct A {} __attribute__((packed)); A<int> *p;"),
              testing::ElementsAre(spaced("template <class> struct A; A<int> *p;")));
  EXPECT_THAT(resultsOf("unused-slice", "template <class T> struct A final { T x; }; A<int> *p;"),
              testing::ElementsAre(spaced("template <class T> struct A; A<int> *p;")));
}

TEST(Passes, AChainOfStatementsGoesAtOnce) {
  std::string chain = "int t0 = 1;";
  for (int number = 1; number < 40; ++number)
    chain += formatted("int t{} = t{} + 1;", number, number - 1);
  EXPECT_THAT(resultsOf("declarations", "void f(int *p) {" + chain + "*p = t39; p[1] = 2; }"),
              testing::Contains(spaced("void f(int *p) { p[1] = 2; }")));
}

TEST(Passes, CommentsGoAndStringsStay) {
  const std::string text = "auto a = R\"(// not a comment)\"; // one\nint b = 1'000; /* two */";
  const Candidates candidates =
      ParsedText({text}, cudaLanguage(), {})
          .list(&*llvm::find_if(cudaPasses(), [](const Pass &pass) { return pass.name == "comments"; }),
                false, Runner());
  ASSERT_EQ(candidates.size(), 2U);
  EXPECT_EQ(applyCandidate(text, {candidates[0].edits[0], candidates[1].edits[0]}),
            "auto a = R\"(// not a comment)\";\nint b = 1'000; ");
}

TEST(Passes, NoBlindNumberLeadsToUnreachableCode) {
  EXPECT_THAT(
      resultsOf("values", "void f(int a) { if (a) __builtin_unreachable(); } void g(int *p) { f(*p); }"),
      testing::Not(testing::Contains(testing::HasSubstr("f ( 1 )"))));
}

TEST(Passes, ALaunchKeepsItsGridAndItsBlock) {
  EXPECT_THAT(resultsOf("token-windows", "void f() { k<<<1, 1>>>(); }"),
              testing::Each(testing::HasSubstr("1 , 1")));
}

TEST(Passes, NoAddressBecomesAConstant) {
  const Words results =
      resultsOf("ptx-operands",
                ".entry a() { ld.param.u64 %rd1, [p]; cvta.to.global.u64 %rd2, %rd1; st.u32 [%rd2], 7; }");
  EXPECT_EQ(std::set(results.begin(), results.end()),
            std::set{spaced(".entry a() { ld.param.u64 %rd1, [p]; st.u32 [%rd1], 7; }")});
}

TEST(Review, CountsEachKindOfFlaw) {
  const auto review = [](const std::string &text) {
    return cudaLanguage()->review(text, Runner()).value_or(Review{9});
  };
  EXPECT_EQ(review("int f(int a) { int b[1]; b[0] = a; return b[0]; }"), Review());
  EXPECT_EQ(review("int f() { int a; return a; }"), (Review{0, 1}));
  EXPECT_EQ(review("void f(int *p) { int a[2]; *p = a[0]; }"), (Review{0, 1}));
  EXPECT_EQ(review("void f(int *p) { if (p) *p = 1; }"), Review());
  EXPECT_EQ(review("void f(int *p) { if (p) *p = 1; p[1] = 2; }"), (Review{0, 0, 0, 1}));
  EXPECT_EQ(review("nonsense x; int f() {}"), (Review{1, 0, 1}));
  EXPECT_EQ(review("__device__ int g(); int x = g();"), (Review{0, 0, 0, 0, 1}));
  EXPECT_EQ(
      ptx::countUninitialised(Tokens(".entry a() { mov.u32 %r1, %tid.x; st.u32 [%rd1], %r1; }", ptxLexer)),
      1U);
}

TEST(Msvc, IsRespeltByTokensAndNotInStrings) {
  const auto translated = [](const std::string &text) {
    return spaced(applyEdits(text, translateMsvc(Tokens(text, cudaLexer))));
  };
  EXPECT_EQ(translated("unsigned __int64 __cdecl f(); auto s = \"__int64\";"),
            spaced("unsigned long long f(); auto s = \"__int64\";"));
  EXPECT_EQ(translated("__pragma(warning(disable : 4996)) int a;"), spaced("int a;"));
}

TEST(LinkUnits, ShareWhatTheyHaveInCommon) {
  const Source joined = joinUnits(
      {{"struct A {};\nint a;\ninline void f() {}\n"}, {"struct A {};\ninline void f() {}\nint b;\n"}});
  EXPECT_EQ(StringRef(joined.text).count("inline"), 1U);
  const auto files = filesOf(joined.text, {"a.cu", "b.cu"});
  EXPECT_EQ(files[0].second, "struct A {};\nint a;\ninline void f() {}\n");
  EXPECT_EQ(files[1].second, "struct A {};\ninline void f() {}\nint b;\n");
}

TEST(Ptx, ARegisterWithoutAPercentSignMustBeWrittenToo) {
  const auto countIn = [](StringRef code) {
    return ptx::countUninitialised(Tokens(
        formatted(".entry a(.param .u64 out) {{ .reg .b32 x, r<2>; .reg .pred st; {} }", code), ptxLexer));
  };
  EXPECT_EQ(countIn("mov.b32 x, 1; mov.b32 r1, x; st.u32 [out], r1;"), 0U);
  EXPECT_EQ(countIn("mov.b32 r1, x; @st st.u32 [out], r0;"), 3U);
}

TEST(Prelude, GivesOnlyWhatTheNamesLeadTo) {
  const Prelude prelude =
      outlineInWorker("typedef int a; namespace n { a b(); int c(); } enum { d };", "c++17", Runner());
  EXPECT_EQ(spaced(prelude.textOf(prelude.neededBy("n::b()"))),
            spaced("typedef int a; namespace n { a b(); }"));
  EXPECT_EQ(spaced(prelude.textOf(prelude.neededBy("d"))), spaced("enum { d };"));
  EXPECT_EQ(prelude.textOf(prelude.neededBy("b")), "");
}

TEST(Prelude, GivesWhatAComparisonUsesWithoutNamingIt) {
  const Prelude prelude = outlineInWorker("namespace std { struct strong_ordering {}; }", "c++20", Runner());
  EXPECT_THAT(prelude.textOf(prelude.neededBy("auto x = 1 <=> 2;")), testing::HasSubstr("strong_ordering"));
  EXPECT_THAT(prelude.textOf(prelude.neededBy("auto x = 1 <= 2;")),
              testing::Not(testing::HasSubstr("strong_ordering")));
}

TEST(Prelude, KnowsWhereEachBodyEnds) {
  const Prelude prelude = outlineInWorker(
      "struct A { int x; A(); }; A::A() : x{1} {} inline int f() { return 1; } int g();", "c++17", Runner());
  EXPECT_EQ(spaced(prelude.textOf(prelude.neededBy("A"))),
            spaced("struct A { int x; A(); }; A::A() : x{1} {}"));
  EXPECT_EQ(spaced(prelude.textOf(prelude.neededBy("f"))), spaced("inline int f() { return 1; }"));
}

} // namespace
} // namespace cushrink
