//! Knows a framework by the name of a dependency.

use self::Ecosystem::{Cargo, Composer, Gems, Go, Maven, Npm, NuGet, Python};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    Go,
    Cargo,
    Npm,
    Python,
    Maven,
    NuGet,
    Gems,
    Composer,
}

pub const WEB: &str = "web";
const TEST: &str = "test";
const DATABASE: &str = "database";

/// Each word is a package, or `name=package`. A final `*` matches any ending.
#[rustfmt::skip]
const KNOWN: &[(Ecosystem, &str, &str)] = &[
    (Go, WEB, "gin=github.com/gin-gonic/gin echo=github.com/labstack/echo fiber=github.com/gofiber/fiber \
        gorilla=github.com/gorilla/mux chi=github.com/go-chi/chi iris=github.com/kataras/iris \
        revel=github.com/revel/revel beego=github.com/beego/beego beego=github.com/astaxie/beego \
        grpc=google.golang.org/grpc go-kit=github.com/go-kit/kit"),
    (Go, TEST, "testify=github.com/stretchr/testify ginkgo=github.com/onsi/ginkgo"),
    (Go, DATABASE, "gorm=gorm.io/gorm sqlx=github.com/jmoiron/sqlx pgx=github.com/jackc/pgx ent=entgo.io/ent"),
    (Cargo, WEB, "axum actix-web rocket warp poem tide tonic leptos yew"),
    (Cargo, TEST, "proptest quickcheck rstest insta criterion"),
    (Cargo, DATABASE, "diesel sqlx sea-orm rusqlite tokio-postgres mongodb redis"),
    (Npm, WEB, "express fastify koa hono next nuxt react vue svelte astro angular=@angular/core \
        nestjs=@nestjs/core remix=@remix-run/* hapi=@hapi/hapi"),
    (Npm, TEST, "jest vitest mocha jasmine ava cypress playwright playwright=@playwright/test"),
    (Npm, DATABASE, "prisma prisma=@prisma/client typeorm sequelize mongoose knex drizzle-orm pg mysql2 mongodb redis"),
    (Python, WEB, "django flask fastapi starlette aiohttp tornado sanic pyramid bottle litestar"),
    (Python, TEST, "pytest hypothesis nose2 tox"),
    (Python, DATABASE, "sqlalchemy sqlmodel peewee psycopg psycopg=psycopg2* asyncpg pymongo redis"),
    (Maven, WEB, "spring-boot=org.springframework.boot:* spring=org.springframework:spring-web* \
        quarkus=io.quarkus* micronaut=io.micronaut* ktor=io.ktor:* vertx=io.vertx:* javalin=io.javalin:*"),
    (Maven, TEST, "junit=junit:junit junit=org.junit* testng=org.testng:* mockito=org.mockito*"),
    (Maven, DATABASE, "hibernate=org.hibernate* mybatis=org.mybatis* jooq=org.jooq:* postgresql=org.postgresql:* \
        spring-data=org.springframework.boot:spring-boot-starter-data-*"),
    (NuGet, WEB, "aspnetcore=microsoft.aspnetcore*"),
    (NuGet, TEST, "xunit nunit mstest=mstest*"),
    (NuGet, DATABASE, "entity-framework=microsoft.entityframeworkcore* dapper npgsql"),
    (Gems, WEB, "rails sinatra hanami grape roda"),
    (Gems, TEST, "rspec=rspec* minitest capybara"),
    (Gems, DATABASE, "activerecord sequel mongoid pg mysql2 sqlite3 redis"),
    (Composer, WEB, "laravel=laravel/framework symfony=symfony/framework-bundle symfony=symfony/symfony \
        slim=slim/slim cakephp=cakephp/cakephp yii=yiisoft/yii2 codeigniter=codeigniter4/framework"),
    (Composer, TEST, "phpunit=phpunit/phpunit pest=pestphp/pest"),
    (Composer, DATABASE, "doctrine=doctrine/orm doctrine=doctrine/dbal eloquent=illuminate/database"),
];

/// The name and kind of each framework that `package` is a part of.
pub fn of(ecosystem: Ecosystem, package: &str) -> Vec<(&'static str, &'static str)> {
    let package = package.to_ascii_lowercase();
    // Go puts a major version at the end of the path.
    let package = match package.rsplit_once("/v") {
        Some((path, major)) if ecosystem == Go && major.parse::<u32>().is_ok() => path,
        _ => &package,
    };
    let words = KNOWN
        .iter()
        .filter(|row| row.0 == ecosystem)
        .flat_map(|(_, kind, words)| words.split(' ').map(move |word| (word, *kind)));
    let matching = words.filter_map(|(word, kind)| {
        let (name, pattern) = word.split_once('=').unwrap_or((word, word));
        let matches = pattern
            .strip_suffix('*')
            .map_or(package == pattern, |start| package.starts_with(start));
        matches.then_some((name, kind))
    });
    matching.collect()
}
